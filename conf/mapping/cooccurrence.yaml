# Match the two languages' co-occurrence counts directly.
defaults:
  - /options/CooccurrenceSettings@_here_
  - _self_
