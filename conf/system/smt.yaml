# Supervised phrase-based translation from data.parallel, tuned on data.valid if there is one.
defaults:
  - /options/recipes/phrase_based/Smt@_here_
  - _self_
