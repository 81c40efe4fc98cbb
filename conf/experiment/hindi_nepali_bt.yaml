# @package _global_
# hindi_nepali, by turns with denoising and back-translation of data.mono_src and data.mono_tgt.
defaults:
  - hindi_nepali
  - _self_

system:
  denoising: true
  back_translation: true
