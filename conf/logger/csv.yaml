# Curves in metrics.csv in the output folder.
_target_: pytorch_lightning.loggers.CSVLogger
name: ""
version: ""
