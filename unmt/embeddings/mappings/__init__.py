"""Mappings between two languages' word vectors, and the lexicons they give."""

from unmt.embeddings.mappings.base import MappingSettings
from unmt.embeddings.mappings.induction import induce
from unmt.embeddings.mappings.muse import MuseSettings
from unmt.embeddings.mappings.procrustes import ProcrustesSettings
from unmt.embeddings.mappings.vecmap import VecMapSettings

__all__ = ["MappingSettings", "MuseSettings", "ProcrustesSettings", "VecMapSettings", "induce"]
