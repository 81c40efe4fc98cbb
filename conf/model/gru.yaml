# A shared GRU encoder over frozen cross-lingual embeddings, and an attentional decoder per language.
# For system=unmt, supervised and hybrid. A size left at null follows the corpus and the hardware.
defaults:
  - /options/models/architecture/GruArchitecture@_here_
  - _self_
