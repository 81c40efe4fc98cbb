# Neural translation from data.parallel, selected on data.valid if there is one.
defaults:
  - /options/recipes/supervised/Supervised@_here_
  - _self_
