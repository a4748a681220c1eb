"""Made-up chains, whose domains are known, to calibrate on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

LONGEST_DECOY = 400

_DISORDER = "SPEKGADQRTNLVHIMFY"
_DISORDER_WEIGHTS = np.array([11, 9, 10, 8, 8, 8, 6, 6, 5, 6, 4, 5, 4, 2, 2, 1.5, 1.5, 1.5])
_MEMBRANE = "LLLLAAAIIVVGGFFMSTWYP"
_TAGS = ("MGSSHHHHHHSSGLVPRGSH", "LEHHHHHH", "MDYKDDDDK", "GGGGSGGGGS", "MHHHHHHENLYFQG")


def make_decoy(sequences: Sequence[str], length: int, rng: np.random.Generator) -> str:
    """Return residues that are no domain: shuffled ones, disorder or a coiled coil."""
    kind = rng.random()
    if kind < 0.65:
        # A short stretch has a more skewed composition than a whole protein.
        text = sequences[int(rng.integers(len(sequences)))]
        letters = list(text[int(rng.integers(max(len(text) - length, 0) + 1)) :][:length])
        letters += list(rng.choice(list(_MEMBRANE), 2 * len(letters))) if kind < 0.15 else []
        return "".join(rng.choice(letters, length, replace=length > len(letters)))
    if kind < 0.85:
        return "".join(rng.choice(list(_DISORDER), length, p=rng.dirichlet(_DISORDER_WEIGHTS / 2)))
    # The first and fourth of every seven residues are the coil's core.
    choices = ("LLLIVAMN" if i % 7 in (0, 3) else "EEEKKQQRAADSLNT" for i in range(length))
    return "".join(letters[rng.integers(len(letters))] for letters in choices)


def _make_signal_peptide(rng: np.random.Generator) -> str:
    """Return a charged start, an oily core and a cleavage site."""
    parts: list[tuple[str, Any]] = [("M", 1)]
    parts += [("KKRRSTNIF", rng.integers(1, 7)), ("LLLLAAAVIFGS", rng.integers(9, 15))]
    parts += [("SPGTAQ", rng.integers(2, 5)), ("AAV", 1), ("QHLFS", 1), ("A", 1)]
    return "".join("".join(rng.choice(list(letters), count)) for letters, count in parts)


def make_chains(
    sequences: Sequence[str], rng: np.random.Generator
) -> Iterator[tuple[str, np.ndarray]]:
    """Join domains, up to three in a chain, and yield each residue's domain, or -1.

    Some chains have signal peptides, tags, tails and linkers, and some domains are only fragments.
    """

    def spacer(longest: int) -> tuple[str, int]:
        kind = rng.random()
        if kind < 0.3:
            return make_decoy(sequences, int(rng.integers(2, longest)), rng), -1
        return str(rng.choice(_TAGS)) if kind < 0.4 else "", -1

    order = rng.permutation(len(sequences))
    edges = np.cumsum([0, *rng.integers(1, 4, len(order))])
    for first, last in pairwise(edges[: np.searchsorted(edges, len(order)) + 1]):
        parts = [(_make_signal_peptide(rng), -1) if rng.random() < 0.15 else spacer(80)]
        for number in order[first:last]:
            letters = sequences[number]
            if rng.random() < 0.1:
                lost = int(len(letters) * rng.uniform(0.2, 0.5))
                letters = letters[lost:] if rng.random() < 0.5 else letters[: len(letters) - lost]
            parts += [(letters, number), spacer(40)]
        owners = np.repeat([number for _, number in parts], [len(text) for text, _ in parts])
        yield "".join(text for text, _ in parts), owners
