"""Frequency profiles and k-mer profiles, from the best source that a protein has."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

import numpy as np

from skfold.protein._record import Protein
from skfold.protein._residues import (
    BACKGROUND,
    GAP,
    encode,
    encode_rows,
    letter_frequencies,
    substitution_matrix,
)


@cache
def blosum_frequencies() -> np.ndarray:
    """Return the profile column that stands in for each letter.

    Frequencies go as two to the BLOSUM62 score, so they keep the order of its row.
    """
    odds = 2.0 ** substitution_matrix("blosum62")[:, :20]
    return odds / odds.sum(axis=1, keepdims=True)


def frequencies(protein: Protein) -> np.ndarray:
    """Return ``(length, 20)`` frequencies: the profile, else the MSA's, else BLOSUM's."""
    if protein.profile is not None:
        return np.asarray(protein.profile, dtype=float)
    if has_homologues(protein):
        return _msa_frequencies(encode_rows(protein.msa))
    return blosum_frequencies()[encode(protein.sequence)]


def _msa_frequencies(msa: np.ndarray) -> np.ndarray:
    """Count each column's residues, leaving gaps out."""
    counts = np.array([np.bincount(column, minlength=GAP)[:GAP] for column in msa.T])
    return counts @ letter_frequencies() / counts.sum(axis=1, keepdims=True)


def log_odds(columns: np.ndarray, pseudocount: float = 0.5) -> np.ndarray:
    """Return log2 odds of frequencies mixed with their BLOSUM62 substitutions."""
    substitutions = BACKGROUND * 2 ** (substitution_matrix("blosum62")[:20, :20] / 2)
    substitutions /= substitutions.sum(axis=1, keepdims=True)
    mixed = (1 - pseudocount) * columns + pseudocount * columns @ substitutions
    return np.log2(mixed / BACKGROUND)


def has_homologues(protein: Protein) -> bool:
    """Tell whether the protein has an MSA of more than itself."""
    return protein.msa is not None and len(protein.msa) > 1


def msa_kmers(protein: Protein, k: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield, for each start column, the gap-free k-mers and their frequencies.

    A k-mer is a number in base 20. One with an ambiguous residue is not counted.
    """
    columns = np.ascontiguousarray(encode_rows(protein.msa).T)
    powers = 20 ** np.arange(k - 1, -1, -1)
    for start in range(len(columns) - k + 1):
        window = columns[start : start + k]
        words = (powers @ window)[(window < 20).all(axis=0)]
        words, counts = np.unique(words, return_counts=True)
        yield words, counts / max(counts.sum(), 1)


def top_kmers(protein: Protein, k: int, n: int) -> np.ndarray:
    """Return the ``n`` most frequent k-mers of every column of the SOFM, end to end."""
    if len(protein) < k:
        return np.zeros(0, dtype=np.intp)
    if has_homologues(protein):
        return np.concatenate(
            [w[np.argsort(-f, kind="stable")[:n]] for w, f in msa_kmers(protein, k)]
        )
    # The n likeliest words extend the n likeliest prefixes, so 20**k never appears.
    columns = frequencies(protein)
    n_starts = len(columns) - k + 1
    words, chances = np.zeros((n_starts, 1), dtype=np.intp), np.ones((n_starts, 1))
    for offset in range(k):
        column = columns[offset : offset + n_starts, None, :]
        words = (words[:, :, None] * 20 + np.arange(20)).reshape(n_starts, -1)
        chances = (chances[:, :, None] * column).reshape(n_starts, -1)
        best = np.argsort(-chances, axis=1, kind="stable")[:, :n]
        best.sort(axis=1)  # Ties then fall in alphabet order at the next step too.
        words = np.take_along_axis(words, best, axis=1)
        chances = np.take_along_axis(chances, best, axis=1)
    return words[chances > 0]


def sofm_marginals(protein: Protein, k: int) -> np.ndarray:
    """Return ``(length, k, 20)`` frequencies of each letter of each column's k-mers.

    A column where no k-mer fits holds the background, which scores near zero.
    """
    marginals = np.tile(BACKGROUND, (len(protein), k, 1))
    if has_homologues(protein):
        for column, (words, shares) in zip(marginals, msa_kmers(protein, k), strict=False):
            for offset in range(k if len(words) else 0):
                letters = words // 20 ** (k - 1 - offset) % 20
                column[offset] = np.bincount(letters, shares, 20)
    else:
        starts = np.arange(len(protein) - k + 1)
        marginals[starts] = frequencies(protein)[starts[:, None] + np.arange(k)]
    return marginals
