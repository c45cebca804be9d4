# While the job runs:
amd-smi metric --clock --power --temperature --perf-level
amd-smi static --limit
# If a level, clock or cap was set by hand:
sudo rocm-smi --resetclocks --resetpoweroverdrive --setperflevel auto
