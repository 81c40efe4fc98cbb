# Unsupervised phrase-based translation: word_by_word, then rounds of back-translation.
defaults:
  - /options/Usmt@_here_
  - _self_
