# Image captions in cs, de and en. The monolingual files are disjoint halves of the training set.
defaults:
  - /options/Multi30k@_here_
  - _self_

src: de
tgt: cs
