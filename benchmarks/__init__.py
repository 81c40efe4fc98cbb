"""Timings. `python -m benchmarks` runs those that have a peer; the other modules are commands of their own."""
