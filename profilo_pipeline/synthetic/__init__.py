"""Simulated workloads with planted faults, written in the real file formats. The fault is the label."""
