# @package _global_
# Sentence matching at each layer of an encoder: model=NAME_OR_FOLDER probe.text=PREFIX 'probe.langs=[cs,de,en]'.
defaults:
  - /options/cli/probe/Probe@probe
  - /trainer: default
  - _self_

task: probe
