# A classifier of sentences or sentence pairs, trained in data.src and scored in other languages.
# It pretrains first, unless system.pretrained names a system=xlm model or a hub model.
defaults:
  - /options/recipes/classifier/XlmClassifier@_here_
  - _self_
