# Word vectors, mapped from a seed: identical strings, numerals or mapping.dictionary.
defaults:
  - /options/ProcrustesSettings@_here_
  - _self_
