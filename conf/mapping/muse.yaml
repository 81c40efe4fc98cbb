# Word vectors, mapped by adversarial training and refined by Procrustes.
defaults:
  - /options/MuseSettings@_here_
  - _self_
