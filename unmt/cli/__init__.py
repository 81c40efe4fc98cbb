"""The commands. Only this layer sees Hydra."""
