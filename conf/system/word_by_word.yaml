# An induced lexicon, with a language model to choose among its entries.
defaults:
  - /options/recipes/phrase_based/WordByWord@_here_
  - _self_
