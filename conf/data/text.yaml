# Your own files: data.src, data.tgt, data.mono_src and data.mono_tgt.
# data.valid, data.test and data.parallel are optional prefixes of PREFIX.SRC and PREFIX.TGT.
defaults:
  - /options/recipes/sources/Text@_here_
  - _self_
