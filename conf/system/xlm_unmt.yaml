# XLM pretraining, then unsupervised neural translation.
# system.lexicon=false gives the published recipe; system.pretrained=DIR/model reuses a system=xlm run.
defaults:
  - /options/recipes/neural/XlmUnmt@_here_
  - _self_
