# @package _global_
# Lample et al. (2018a): a first round on word-by-word translations, later rounds on those of the previous round's
# model, denoising throughout, and a discriminator on the encoder's states. The network is our Transformer.
defaults:
  - override /system: unmt

system:
  objectives:
    frozen_rounds: 4
    adversarial_weight: 1
    synthetic_share: [[0, 0]]  # the first round has the synthetic pairs in place of back-translation
    denoising_share: [[0, 0.5]]
    word_drop: 0.1
    word_blank: 0
