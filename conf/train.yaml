defaults:
  - common
  - system: xlm_unmt
  - data: demo
  - model: transformer
  - mapping: cooccurrence
  - supervision: default
  - trainer: default
  - logger: csv
  - _self_
  - experiment/wmt19: null  # experiment=wmt19 sets it to the system, which Hydra knows only in this list
  - experiment: null

seed: 1
