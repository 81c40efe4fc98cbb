# Unsupervised neural translation with no pretraining.
defaults:
  - /options/recipes/neural/Unmt@_here_
  - _self_
