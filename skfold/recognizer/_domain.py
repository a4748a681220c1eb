"""A domain of a chain."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class Hit(NamedTuple):
    """A template's local alignment with a chain."""

    score: float
    template: int
    pairs: np.ndarray  # (n, 2): positions in the chain and in the template, from 0
    coverage: float  # the share of the template that is paired
    kinship: float  # 0 unless the sequences are alike beyond chance


class Domain(NamedTuple):
    """Some residues of a chain, and the hit that found them, if one did."""

    positions: np.ndarray  # from 0, rising
    hit: Hit | None = None

    @property
    def ranges(self) -> list[tuple[int, int]]:
        """The first and last residue of each stretch, from 1."""
        return [(int(part[0]) + 1, int(part[-1]) + 1) for part in stretches(self.positions)]


def stretches(positions: np.ndarray, max_gap: int = 0) -> list[np.ndarray]:
    """Split rising positions wherever more than ``max_gap`` are skipped."""
    return np.split(positions, np.flatnonzero(np.diff(positions) > max_gap + 1) + 1)
