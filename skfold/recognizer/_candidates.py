"""Which templates are worth aligning with which part of a chain."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import gen_batches

from skfold.protein import Protein, residues
from skfold.recognizer._relatives import MIN_SIGNIFICANCE, significance

_WINDOWS, _PER_WINDOW = (50, 100, 200, 400, 800), 3
_TILE, _PER_FOLD = 1200, 5


class Candidate(NamedTuple):
    """A template, the residues in its reach, and whether their sequences are alike."""

    template: int
    start: int
    stop: int
    is_relative: bool


def by_embedding(protein: Protein, pooled: Any, lengths: np.ndarray) -> Iterator[Candidate]:
    """Let windows of each size pick the templates whose mean embedding is most like theirs."""
    spans = sorted({span for size in _WINDOWS for span in _cover(len(protein), size)})
    means, tried = window_means(residues(protein), *np.transpose(spans)), dict[int, int]()
    count = min(_PER_WINDOW, len(lengths))
    for batch in gen_batches(len(spans), 64):
        scores = pooled.transform([Protein("X", pooled=row) for row in means[batch]])
        for (start, stop), row in zip(spans[batch], scores, strict=True):
            if stop - start < min(len(protein), _WINDOWS[-1]):
                row[lengths > 2.5 * (stop - start)] = -np.inf  # A larger window is their turn.
            centre = (start + stop) // 2
            for template in np.argpartition(row, -count)[-count:].tolist():
                if row[template] > -np.inf and centre - tried.get(template, -1000) > 100:
                    tried[template], reach = centre, int(lengths[template]) + 150
                    yield Candidate(template, max(centre - reach, 0), centre + reach, False)


def by_sequence(
    proteins: Sequence[Protein], kernel: Any, labels: np.ndarray
) -> list[list[Candidate]]:
    """Return each chain's best few relatives of each fold. Many are searched faster than one."""
    tiles = [(i, *span) for i, p in enumerate(proteins) for span in _cover(len(p), _TILE)]
    found: list[list[Candidate]] = [[] for _ in proteins]
    for batch in gen_batches(len(tiles), 256):
        scores = kernel.transform([proteins[i].sequence[a:b] for i, a, b in tiles[batch]])
        for (i, start, stop), row in zip(tiles[batch], significance(kernel, scores), strict=True):
            relatives, counts = np.flatnonzero(row > MIN_SIGNIFICANCE), Counter[Any]()
            for template in relatives[np.argsort(-row[relatives], kind="stable")].tolist():
                counts[labels[template]] += 1
                if counts[labels[template]] <= _PER_FOLD:
                    found[i].append(Candidate(template, max(start - 300, 0), stop + 300, True))
    return found


def window_means(vectors: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Return the mean of each stretch of rows."""
    edges, places = np.unique(np.concatenate([[0], starts, stops]), return_inverse=True)
    blocks = np.add.reduceat(vectors[: edges[-1]].astype(np.float32, copy=False), edges[:-1])
    sums = np.cumsum(np.pad(blocks, [(1, 0), (0, 0)]), axis=0, dtype=float)
    first, last = places[1:].reshape(2, -1)
    return ((sums[last] - sums[first]) / (stops - starts)[:, None]).astype(np.float32)


def _cover(length: int, size: int) -> list[tuple[int, int]]:
    """Return windows that cover a chain, each overlapping the next by half or more."""
    size = min(size, length)
    starts = np.linspace(0, length - size, -(-2 * length // size) - 1).astype(int)
    return [(start, start + size) for start in starts.tolist()]
