"""Running workloads under profilers, measuring a GPU, and analysing benchmark results."""
