"""Reading, tokenising, noising and batching text."""
