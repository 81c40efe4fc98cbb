# python train.py -m hydra/launcher=local ...
# All jobs of the sweep at once, as processes on this machine. They see no GPU.
defaults:
  - submitit_local
  - _self_

timeout_min: 43200
