"""The LightningModules, and the loop that fits them."""
