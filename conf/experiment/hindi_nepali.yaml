# @package _global_
# The Hindi-Nepali GRU system at its published size, on parallel text alone. Give it data.parallel=PREFIX.
defaults:
  - override /system: supervised
  - override /model: gru
  - override /data: text

data:
  src: hi
  tgt: ne

model:
  width: 600
  embedding: 100
  encoder_layers: 2
  decoder_layers: 2
  dropout: 0.3

system:
  subwords: 40000  # joint, for 20,000 merges per language
  training:
    steps: 300000
    tokens: 2000  # about 50 sentences in each direction
    optimizer: adam
    learning_rate: 2e-4
    weight_decay: 0
    warmup: 0
    decay: none
  objectives:
    label_smoothing: 0
    word_drop: 0
    word_blank: 0
    noisy_sources: false
