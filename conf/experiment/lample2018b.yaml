# @package _global_
# Lample et al. (2018b): embeddings from fastText on the joint BPE text, denoising and back-translation.
# The paper has no word-by-word start, which a small corpus needs; system.lexicon=false leaves it out.
defaults:
  - override /system: unmt

system:
  embeddings: fasttext
  objectives:
    denoising_share: [[0, 0.5]]
    denoising_weight: [[0, 1], [0.333, 0.1], [1, 0]]
    word_drop: 0.1
    word_blank: 0.1
