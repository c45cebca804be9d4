"""GPU specifications as data, their ceilings, and occupancy."""
