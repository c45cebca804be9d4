"""Whether this machine is ready, and what to do where it is not.

All but `software` needs only the standard library and torch, so that `preflight` runs in a workload's container.
"""
