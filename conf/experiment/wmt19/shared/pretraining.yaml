# @package _global_
# Masked language modelling on streams of sentences.
system:
  language_model:
    objective: mlm
    stream_tokens: 256
    mask_rate: 0.15
  pretraining:
    steps: 50000
    tokens: 19200
    optimizer: adam
    learning_rate: 1e-4
    weight_decay: 0
    # Our choices:
    decay: inverse_sqrt
    warmup: 0.1
    validations: 20
