# accelerator, devices and num_nodes mean what they mean in Lightning.
defaults:
  - /options/hardware/Hardware@_here_
  - _self_
