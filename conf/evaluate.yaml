defaults:
  - common
  - task: score
  - _self_

folder: null  # model=DIR/model on the command line sets it; task=score also takes output files, and a list
