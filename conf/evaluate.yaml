defaults:
  - common
  - task: score
  - _self_

folder: null  # the model; model=DIR/model on the command line sets it
