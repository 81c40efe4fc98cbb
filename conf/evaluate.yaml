defaults:
  - common
  - data: demo
  - _self_

folder: null  # the model folder; model=DIR/model on the command line sets it
