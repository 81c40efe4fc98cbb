# @package _global_
# nepali_hindi with no update on Hindi. The vocabulary, the sizes and the held-out masks stay the same.
defaults:
  - override /system: xlm
  - override /data: text
  - _self_

data:
  src: ne
  tgt: hi

system:
  language_model:
    languages: [ne]
