# Image captions in cs, de and en. The monolingual files are disjoint halves of the training set.
defaults:
  - /options/recipes/sources/Multi30k@_here_
  - _self_

src: de
tgt: cs
