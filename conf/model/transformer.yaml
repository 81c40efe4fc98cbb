# A size left at null follows the corpus and the hardware.
defaults:
  - /options/models/architecture/Architecture@_here_
  - _self_

dropout: null
norm_epsilon: null
shared_embeddings: null
bert: null
