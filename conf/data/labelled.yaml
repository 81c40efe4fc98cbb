# TSV files for system=xlm_classifier: data.train in the language data.src, and data.test with a language column
# (or data.test_src and data.test_tgt without one). To pretrain, add data.tgt, data.mono_src and data.mono_tgt.
defaults:
  - /options/recipes/labelled/Labelled@_here_
  - _self_
