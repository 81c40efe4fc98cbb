# Word vectors, mapped by stochastic self-learning.
defaults:
  - /options/VecMapSettings@_here_
  - _self_
