# @package _global_
# BLEU and chrF on a test set: model=DIR/model, or 'model=[A/model,B/model,output.txt]' to compare with the first.
defaults:
  - /data: demo
  - _self_

task: score
