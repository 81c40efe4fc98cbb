# Unsupervised neural translation with no pretraining.
defaults:
  - /options/Unmt@_here_
  - _self_
