# @package _global_
# OPUS alone: its two sides are also the text for pretraining and back-translation.
defaults:
  - shared/network
  - shared/pretraining
  - _self_

system:
  monolingual: false
  pretrain: true
  back_translation: true
  training:
    steps: 35000  # our choice, as for xlm_unmt
