# @package _global_
# Artetxe et al. (2018): the GRU network, denoising of the word order alone, and back-translation.
# The paper has no word-by-word start, which a small corpus needs; system.lexicon=false leaves it out.
defaults:
  - override /system: unmt
  - override /model: gru

system:
  decoder: random
  objectives:
    denoising_share: [[0, 0.5]]
    denoising_weight: [[0, 1]]
    word_drop: 0
    word_blank: 0
    noisy_sources: false
