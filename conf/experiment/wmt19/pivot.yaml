# @package _global_
# Pretraining on three languages, then one supervised model for each pair with English.
defaults:
  - shared/network
  - shared/pretraining
  - _self_

system:
  language_model:
    temperature: 1000  # English has twice the text, and is drawn as often as the others
  training:
    steps: 35000  # for each model; our choice, as for xlm_unmt
