"""Trained networks: encoders of whole proteins, and learned substitution scores."""

from skfold.neural._encoder import FoldEncoder
from skfold.neural._networks import ConvLSTMNetwork, DeepFRNetwork, MotifNetwork, PooledNetwork
from skfold.neural._substitution import KNNScorer, TwinCNNScorer

__all__ = [
    "ConvLSTMNetwork",
    "DeepFRNetwork",
    "FoldEncoder",
    "KNNScorer",
    "MotifNetwork",
    "PooledNetwork",
    "TwinCNNScorer",
]
