# What an unsupervised system is given beyond its two monolingual files. With the defaults, nothing.
defaults:
  - /options/recipes/supervision/Supervision@_here_
  - _self_
