"""Workloads times parameters times tools give jobs, which run here or on SLURM."""
