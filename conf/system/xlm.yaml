# Cross-lingual language model pretraining: system.language_model.objective=mlm, clm or mlm_tlm.
defaults:
  - /options/recipes/neural/Xlm@_here_
  - _self_
