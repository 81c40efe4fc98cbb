# Weights & Biases. It receives the curves, the config and sample translations.
_target_: pytorch_lightning.loggers.WandbLogger
project: unmt
entity: null
name: null
group: null
offline: false
