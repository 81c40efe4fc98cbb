# Unsupervised phrase-based translation: word_by_word, then rounds of back-translation.
defaults:
  - /options/recipes/phrase_based/Usmt@_here_
  - _self_
