# News in cs, de and en: samples of NewsCrawl and OPUS, newstest2013 to validate and newstest2019 to test.
# A system downloads the parts that it reads, which are very large. See docs/wmt19.md.
defaults:
  - /options/recipes/wmt19/Wmt19@_here_
  - _self_

src: de
tgt: cs
