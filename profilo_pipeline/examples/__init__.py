"""Labelled examples, feedback, the SFT and DPO splits, and their validation. No label comes from the rules."""
