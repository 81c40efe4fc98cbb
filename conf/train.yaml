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
  - experiment: null

seed: 1
