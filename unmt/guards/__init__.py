"""What keeps a translation faithful: known words only, and the source's names and numbers."""
