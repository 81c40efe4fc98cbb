# @package _global_
# XLM's Transformer and optimiser, with none of the additions that help on a small corpus.
model:
  width: 1024
  heads: 8
  feed_forward: 4096
  encoder_layers: 6
  decoder_layers: 6
  pre_norm: false
  dropout: 0.1

system:
  subwords: 60000
  faithful: false
  training:
    tokens: 19200  # 2,400 on each of 8 GPUs
    optimizer: adam
    learning_rate: 1e-4
    weight_decay: 0
    # Our choices:
    decay: inverse_sqrt
    warmup: 0.1
    validations: 20
  objectives:
    label_smoothing: 0
    noisy_sources: false
    own_pieces_only: false
    tags: false
    sampling_temperature: 0
