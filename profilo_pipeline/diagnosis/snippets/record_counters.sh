KERNEL='.*'
# Runs the program once for each group of counters, and writes workloads/slow/.
rocprof-compute profile -n slow -k "$KERNEL" --no-roof -- ./app
