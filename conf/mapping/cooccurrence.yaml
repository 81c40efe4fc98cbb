# Match the two languages' co-occurrence counts directly.
defaults:
  - /options/embeddings/cooccurrence/CooccurrenceSettings@_here_
  - _self_
