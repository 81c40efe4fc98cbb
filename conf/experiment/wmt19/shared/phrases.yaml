# @package _global_
# Unsupervised phrase-based training (Artetxe et al. 2018b). The vectors are in mapping/vecmap_large.yaml.
system:
  lm:
    order: 5
    prune: [0, 0, 1]
  refinement:
    rounds: 3
    sentences: 2000000
    max_sentence_length: 80
    tuning_sentences: 10000
    # Our choices, as in system=smt:
    tuning_iterations: 5
    max_phrase_length: 5
    distortion_limit: 6
