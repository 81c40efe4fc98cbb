# Word vectors, mapped from a seed: identical strings, numerals or what `supervision` gives.
defaults:
  - /options/embeddings/mappings/procrustes/ProcrustesSettings@_here_
  - _self_
