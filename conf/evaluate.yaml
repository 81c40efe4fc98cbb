defaults:
  - common
  - data: demo
  - _self_

model: null  # a model folder
