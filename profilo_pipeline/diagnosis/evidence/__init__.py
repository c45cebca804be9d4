"""Evidence: a short list of named measurements, each computed in one place. `gather` is the way in."""
