KERNEL='.*'
# Which instructions the waves wait at. Needs ROCm 7 and its trace decoder; open the result in ROCprof Compute Viewer.
rocprofv3 --att --kernel-include-regex "$KERNEL" -d profile -- ./app
