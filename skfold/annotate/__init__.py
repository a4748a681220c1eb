"""Transformers that add embeddings, profiles, contacts or an MSA to proteins."""

from skfold.annotate._esm import DEFAULT_MODEL, FAST_MODEL, ESMAnnotator
from skfold.annotate._jackhmmer import JackhmmerAnnotator

__all__ = ["ESMAnnotator", "JackhmmerAnnotator"]
