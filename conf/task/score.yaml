# @package _global_
# Translate a test set, and score it with BLEU and chrF.
defaults:
  - /data: demo
  - _self_

task: score
