"""Train a translator from two monolingual text files."""
