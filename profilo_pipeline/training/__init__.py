"""Recipes, and LoRA training with TRL: SFT, then DPO."""
