"""Word vectors, cross-lingual mappings and the lexicons they give."""
