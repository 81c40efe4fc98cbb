# @package _global_
# Lample and Conneau (2019): no lexicon; denoising alternates with back-translation, and fades out.
defaults:
  - shared/network
  - shared/pretraining
  - _self_

system:
  lexicon: false
  training:
    steps: 35000
  objectives:
    synthetic_share: [[0, 0]]
    copied_share: [[0, 0]]
    denoising_share: [[0, 0.5]]
    denoising_weight: [[0, 1], [0.333, 0.1], [1, 0]]
    word_shuffle: 3
    word_drop: 0.1
    word_blank: 0.1
