"""Sentence and word vectors from pretrained multilingual encoders, and mining with them."""
