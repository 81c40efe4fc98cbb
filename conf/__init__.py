"""The Hydra config tree, installed as `unmt.conf`."""
