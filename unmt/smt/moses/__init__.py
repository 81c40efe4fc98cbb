"""Moses' file formats, in and out: moses.ini, text phrase and reordering tables, n-best lists."""

from unmt.smt.moses.folder import MosesModel, export_model, read_model
from unmt.smt.moses.nbest import NbestEntry, nbest_entries, read_nbest

__all__ = ["MosesModel", "NbestEntry", "export_model", "nbest_entries", "read_model", "read_nbest"]
