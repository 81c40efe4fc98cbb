# Two supervised models in series, through the language data.pivot.
defaults:
  - /options/recipes/supervised/Pivot@_here_
  - _self_
