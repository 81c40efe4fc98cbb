# Word vectors, mapped by adversarial training and refined by Procrustes.
defaults:
  - /options/embeddings/mappings/muse/MuseSettings@_here_
  - _self_
