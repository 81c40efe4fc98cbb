# @package _global_
# Does a related language lower a small one's perplexity (Lample and Conneau 2019)? Compare perplexity/ne in
#   python train.py -m experiment=nepali_alone,nepali_hindi system=xlm data=text data.mono_src=NEPALI data.mono_tgt=HINDI
defaults:
  - override /system: xlm
  - override /data: text
  - _self_

data:
  src: ne
  tgt: hi
