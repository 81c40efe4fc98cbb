# @package _global_
# hindi_nepali_bt, and each sentence as its own translation. system.objectives.tags=true marks such sources.
defaults:
  - hindi_nepali_bt
  - _self_

system:
  copied: true
