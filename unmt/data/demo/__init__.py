"""A synthetic corpus."""
