"""Recipes wire stages into systems. `system=` selects one; `data=` selects the source of its files."""
