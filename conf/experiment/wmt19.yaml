# @package _global_
# The full-size Czech-German set-up of Kvapilíková (2020), for system=usmt, hybrid, xlm_unmt, pivot or supervised.
# wmt19/ has each system's settings. The full run has not been made: see docs/wmt19.md.
defaults:
  - _self_
  - override /experiment/wmt19: ${system}
  - override /data: wmt19
  - override /mapping: vecmap_large

trainer:
  devices: auto  # the published runs had 8 GPUs; any number shares the same batch
