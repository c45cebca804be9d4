"""Simulated runs as the files that tools write, and as the text that people type."""

Files = dict[str, bytes]

BOOT_NS = 7_400_000_000_000
