"""The rules: a function a bottleneck, from what was measured of one subject to a verdict. `ranking` runs them."""
