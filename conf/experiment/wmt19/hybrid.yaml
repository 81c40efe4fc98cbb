# @package _global_
# The plain form: one direction, trained on the phrase-based model's back-translations, translating alone.
defaults:
  - shared/phrases
  - shared/network
  - _self_

system:
  iterative: false
  rerank: false
  synthetic_sentences: 26000000
  training:
    steps: 30000
