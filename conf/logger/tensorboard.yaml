# Curves in tensorboard/ in the output folder.
_target_: pytorch_lightning.loggers.TensorBoardLogger
name: ""
version: tensorboard
default_hp_metric: false
purge_step: 0  # a resumed job writes its curves whole, which replace those of its earlier attempt
