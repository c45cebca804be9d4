# Every pair of GPUs should be one XGMI hop apart:
amd-smi topology
# This should read 0; as root, `sysctl kernel.numa_balancing=0` sets it for the whole host:
cat /proc/sys/kernel/numa_balancing
# From rccl-tests. Give its output to `profilo diagnose`:
all_reduce_perf -b 1G -e 8G -f 2 -g 8
