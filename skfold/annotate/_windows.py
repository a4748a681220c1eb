"""Running ESM-2 on sequences of any length, in overlapping windows."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

import numpy as np

from skfold.annotate._checkpoint import Checkpoint, load_network
from skfold.protein import AMINO_ACIDS

WINDOW = 1022  # residues in the crops that ESM-2 was trained on
MASK_STRIDE = 7
_MIN_OVERLAP = 256


def annotate_batch(
    checkpoint: Checkpoint,
    device: str,
    dtype: str,
    layers: Sequence[int],
    pooled_layers: Sequence[int],
    batch: Sequence[tuple[str, Collection[str]]],
) -> list[dict[str, np.ndarray]]:
    """Compute, for each sequence, the fields of ``Protein`` that it comes with.

    ``layers`` are among ``pooled_layers``.
    """
    network = load_network(checkpoint, device, dtype)

    def embed(sequences: list[str]) -> list[np.ndarray]:
        outputs = network.embed(sequences, pooled_layers) if sequences else []
        return [np.hstack([output[layer] for layer in pooled_layers]) for output in outputs]

    wanted = [s for s, fields in batch if {"embedding", "pooled"} & set(fields)]
    short = [sequence for sequence in wanted if len(sequence) <= WINDOW]
    embeddings = dict(zip(short, embed(short), strict=True))
    for sequence in set(wanted) - set(short):
        embeddings[sequence] = _blend(sequence, lambda part: embed([part])[0])

    results = []
    for sequence, fields in batch:
        result = {}
        if sequence in embeddings:
            rows = embeddings.pop(sequence).astype(np.float16)
            by_layer = dict(zip(pooled_layers, np.hsplit(rows, len(pooled_layers)), strict=True))
            result["embedding"] = np.hstack([by_layer[layer] for layer in layers])
            result["pooled"] = rows.mean(axis=0, dtype=np.float32)
        if "profile" in fields:
            result["profile"] = _blend(
                sequence, lambda part: network.profile(part, AMINO_ACIDS, MASK_STRIDE)
            )
        if "contacts" in fields:
            result["contacts"] = _blend_contacts(sequence, network.contacts)
        results.append({field: result[field] for field in fields})
    return results


def _windows(length: int) -> list[slice]:
    count = 1 + max(0, -(-(length - WINDOW) // (WINDOW - _MIN_OVERLAP)))
    starts = np.linspace(0, max(length - WINDOW, 0), count).astype(int)
    return [slice(start, start + WINDOW) for start in starts]


def _blend(sequence: str, compute: Callable[[str], np.ndarray]) -> np.ndarray:
    """Average the windows' rows, trusting each window most far from its ends."""
    if len(sequence) <= WINDOW:
        return compute(sequence)
    taper = np.minimum(np.arange(WINDOW), np.arange(WINDOW)[::-1])[:, None] + 1
    weights = np.zeros((len(sequence), 1), np.float32)
    for window in _windows(len(sequence)):
        rows = compute(sequence[window])
        if window.start == 0:
            total = np.zeros((len(sequence), rows.shape[1]), np.float32)
        total[window] += taper * rows
        weights[window] += taper
    return total / weights


def _blend_contacts(sequence: str, compute: Callable[[str], np.ndarray]) -> np.ndarray:
    """Average the windows' maps. Residues that share no window get zero."""
    total = np.zeros((len(sequence),) * 2, np.float32)
    counts = np.zeros(total.shape, np.uint8)
    for window in _windows(len(sequence)):
        total[window, window] += compute(sequence[window])
        counts[window, window] += 1
    return (total / np.maximum(counts, 1)).astype(np.float16)
