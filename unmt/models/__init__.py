"""Neural networks and search, in plain torch."""
