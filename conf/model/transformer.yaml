# A size left at null follows the corpus and the hardware.
defaults:
  - /options/Architecture@_here_
  - _self_
