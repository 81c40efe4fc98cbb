# @package _global_
defaults:
  - shared/phrases
