# usmt, then a network trained on its translations and on its own. Both take part in translating.
defaults:
  - /options/recipes/hybrid/Hybrid@_here_
  - _self_
