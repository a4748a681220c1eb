"""The torch modules behind the networks."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from skfold.neural._dense import dense_forward


class DenseHead(nn.Module):
    """One dense layer, or two."""

    def __init__(self, n_inputs: int, n_hidden: int, n_outputs: int, dropout: float) -> None:
        super().__init__()
        widths = filter(None, (n_inputs, n_hidden, n_outputs))
        self.layers = nn.ModuleList(nn.Linear(a, b) for a, b in pairwise(widths))
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor) -> Tensor:
        return dense_forward(x, list(self.parameters()), F.linear, F.gelu, self.dropout)


def _map_layers(*widths: int) -> list[nn.Module]:
    """Return convolutions that each halve a map's side."""
    return [
        layer
        for a, b in pairwise(widths)
        for layer in (nn.Conv2d(a, b, 3, padding=1), nn.MaxPool2d(2), nn.BatchNorm2d(b), nn.ReLU())
    ]


def _profile_layers(*widths: int) -> list[nn.Module]:
    """Return convolutions that each halve a profile's length."""
    return [
        layer
        for a, b in pairwise(widths)
        for layer in (nn.Conv1d(a, b, 5, padding=2), nn.MaxPool1d(2), nn.BatchNorm1d(b), nn.ReLU())
    ]


def _map_stem() -> list[nn.Module]:
    return [nn.Conv2d(1, 16, 5, stride=2, padding=2), nn.BatchNorm2d(16), nn.ReLU()]


class _MeanAndMax(nn.Module):
    """Pool each channel over all positions, in two ways."""

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([x.flatten(2).mean(dim=2), x.flatten(2).amax(dim=2)], dim=1)


class _BiLSTM(nn.Module):
    """Read along the chain; a map's rows are the steps."""

    def __init__(self, n_inputs: int, n_outputs: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(n_inputs, n_outputs // 2, batch_first=True, bidirectional=True)

    def forward(self, x: Tensor) -> Tensor:
        return self.lstm(x.transpose(1, 2).flatten(2))[0].transpose(1, 2)


def deepfr(n_outputs: int) -> nn.Module:
    """Return DeepFR's network."""
    layers = [*_map_stem(), *_map_layers(16, 24, 48, 96, 128), nn.Flatten()]
    return nn.Sequential(*layers, DenseHead(128 * 4 * 4, 512, n_outputs, 0.2))


def conv_lstm(source: str, n_outputs: int) -> nn.Module:
    """Return DeepSVM-fold's network."""
    if source == "contacts":
        layers = [*_map_stem(), *_map_layers(16, 24, 48, 64), _BiLSTM(64 * 8, 256)]
    else:
        layers = [*_profile_layers(20, 64, 128, 128), _BiLSTM(128, 256)]
    return nn.Sequential(*layers, _MeanAndMax(), DenseHead(512, 0, n_outputs, 0.2))


def motif_cnn(motifs: np.ndarray, n_outputs: int) -> nn.Module:
    """Return MotifCNN-fold's network, whose first kernels never change."""
    count, channels, size = motifs.shape[:3]
    first: nn.Conv1d | nn.Conv2d
    if motifs.ndim == 4:
        first = nn.Conv2d(channels, count, size, stride=2, padding=size // 2, bias=False)
        layers = [nn.BatchNorm2d(count), nn.ReLU(), *_map_layers(count, 24, 48, 96, 256)]
    else:
        first = nn.Conv1d(channels, count, size, padding=size // 2, bias=False)
        layers = [nn.BatchNorm1d(count), nn.ReLU(), *_profile_layers(count, 64, 96, 128, 128, 256)]
    first.weight = nn.Parameter(torch.tensor(motifs), requires_grad=False)
    return nn.Sequential(first, *layers, _MeanAndMax(), DenseHead(512, 0, n_outputs, 0.2))
