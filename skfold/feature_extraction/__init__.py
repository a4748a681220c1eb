"""Transformers that turn each protein into one vector."""

from skfold.feature_extraction._acc import ACCVectorizer
from skfold.feature_extraction._base import BaseVectorizer, VectorizerMixin
from skfold.feature_extraction._contacts import ContactVectorizer
from skfold.feature_extraction._length import LengthVectorizer
from skfold.feature_extraction._pooling import EmbeddingPooler, MomentPooler
from skfold.feature_extraction._words import (
    CompositionVectorizer,
    SOFMVectorizer,
    TopNGramVectorizer,
)

__all__ = [
    "ACCVectorizer",
    "CompositionVectorizer",
    "ContactVectorizer",
    "EmbeddingPooler",
    "LengthVectorizer",
    "MomentPooler",
    "SOFMVectorizer",
    "TopNGramVectorizer",
]
