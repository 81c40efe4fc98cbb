# VecMap at the sizes of Artetxe et al. (2018b), for hundreds of millions of words. Needs gensim and faiss.
defaults:
  - vecmap
  - _self_

vectors:
  method: skipgram
  dimension: 300
  window: 5
  negatives: 10
  epochs: 5
  subsample: 0
  words: 200000
  bigrams: 400000
  trigrams: 400000
vocabulary: 20000
candidates: 100
faiss: true
