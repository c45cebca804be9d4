"""Profiles: their schemas, the readers that make them, and the lake that keeps them. Nothing here judges."""
