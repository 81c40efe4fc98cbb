# Word vectors, mapped by stochastic self-learning.
defaults:
  - /options/embeddings/mappings/vecmap/VecMapSettings@_here_
  - _self_
