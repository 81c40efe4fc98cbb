# @package _global_
# Find translation pairs between data.mono_src and data.mono_tgt: model=NAME_OR_FOLDER data.src=de data.tgt=cs.
defaults:
  - /options/cli/mine/Mine@mine
  - /data: text
  - /trainer: default
  - _self_

task: mine
