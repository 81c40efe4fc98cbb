"""Scores against references, and diagnostics that need none."""
