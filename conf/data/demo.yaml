# A synthetic corpus in cs, de and en, made by a grammar. Needs no download.
defaults:
  - /options/recipes/sources/Demo@_here_
  - _self_

src: de
tgt: cs
