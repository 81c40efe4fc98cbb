"""Lines, sentences, words and subwords, as text and as arrays; noise and batching."""
