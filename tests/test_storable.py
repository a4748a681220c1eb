"""Fitted parts as a JSON tree and plain arrays."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.frozen import FrozenEstimator

from skfold.feature_extraction import EmbeddingPooler, MomentPooler
from skfold.neural import FoldEncoder, PooledNetwork
from skfold.protein import training_digests
from skfold.ranking import FusionReranker, make_embedding_reranker
from skfold.similarity import (
    AlignmentKernel,
    EmbeddingScorer,
    FoldProjectionScorer,
    VectorSimilarity,
    _alignment,
)
from skfold.utils import flatten, rebuild

ENCODER = FoldEncoder(PooledNetwork(16, pooler=MomentPooler(8, 2, 4)), 8, n_epochs=1)
PARTS = [
    EmbeddingPooler(),
    MomentPooler(8, 2, 4),
    EmbeddingScorer(8),
    FoldProjectionScorer(8, n_pairs=20),
    VectorSimilarity(EmbeddingPooler(), "correlation"),
    AlignmentKernel(EmbeddingScorer(8), "sw+mem"),
    ENCODER,
    FoldEncoder(PooledNetwork(0, pooler=EmbeddingPooler()), n_epochs=1),
    make_embedding_reranker(scoring=EmbeddingScorer(8), temperature="learned", n_candidates=9),
    make_embedding_reranker(ENCODER, reranker=FusionReranker, weights=[1, 2, 3], temperature=0.3),
]


def saved(part):
    arrays = {}
    return json.loads(json.dumps(flatten(part, arrays))), arrays


@pytest.mark.parametrize("part", PARTS, ids=lambda part: type(part).__name__)
def test_round_trip_gives_the_same_output(part, folds, annotated):
    part = pickle.loads(pickle.dumps(part)).fit(annotated[::2], folds.target[::2])
    copy = rebuild(*saved(part))
    method = "decision_function" if hasattr(part, "predict") else "transform"
    first, second = (np.vstack(getattr(p, method)(annotated[1::2])) for p in (part, copy))
    assert first.std() > 0
    assert_allclose(second, first, rtol=1e-9)
    if isinstance(part, FoldProjectionScorer | FoldEncoder) or hasattr(part, "predict"):
        assert_array_equal(copy.training_digests_, training_digests(annotated[::2]))


def test_digest_is_the_start_of_sha256():
    # printf MKV | sha256sum
    assert training_digests(["mkv", "MKV"]).tobytes().hex() == "06101e170c22fd1e"


def test_ridge_is_not_dropped_in_silence(folds, annotated):
    with pytest.raises(TypeError, match="ridge"):
        saved(make_embedding_reranker(ridge=True).fit(annotated, folds.target))


def test_encoder_needs_no_torch_and_agrees_with_it(folds, annotated):
    pooler = MomentPooler(8, 2, 4).fit(annotated[:9])
    encoder = FoldEncoder(PooledNetwork(pooler=FrozenEstimator(pooler)), n_epochs=2)
    encoder.fit(annotated, folds.target)
    rows = pooler.transform(annotated)
    expected = torch.nn.functional.normalize(encoder.module_(torch.from_numpy(rows))).detach()
    assert_allclose(encoder.encode_pooled(rows), expected, atol=1e-6)
    tree, arrays = saved(encoder)
    arrays |= {name: a.astype("f2") for name, a in arrays.items() if "weights_" in name}
    with open("job", "wb") as file:
        pickle.dump((tree, arrays, annotated), file)
    script = """
import pickle, sys, numpy, skfold.neural
from skfold.utils import flatten, rebuild
tree, arrays, X = pickle.load(open("job", "rb"))
encoder = rebuild(tree, arrays)
numpy.save("out", encoder.transform(X))
flatten(encoder, {})
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert np.load("out.npy").dtype == np.float32
    assert_allclose(np.load("out.npy"), expected, atol=2e-3)


def test_half_precision_vectors_are_held_as_single(annotated):
    full = VectorSimilarity(EmbeddingPooler()).fit(annotated)
    half = VectorSimilarity().restore(
        vectorizer_=full.vectorizer_, vectors_=full.vectors_.astype("f2")
    )
    assert half.vectors_.dtype == np.float32
    assert_allclose(half.transform(annotated), full.transform(annotated), atol=1e-3)


@pytest.mark.parametrize(
    ("key", "spoil"),
    [
        ("bounds_", lambda bounds: bounds + 1),
        ("bounds_", lambda bounds: bounds[::-1]),
        ("bounds_", lambda bounds: bounds[[0, 2, 1, 3]]),
        ("bounds_", lambda bounds: bounds * 2),
        ("bounds_", lambda bounds: bounds[:1]),
        ("columns_", lambda columns: columns[:-1]),
        ("columns_", lambda columns: np.hstack([columns, columns])),
        ("columns_", lambda columns: columns[:, 0]),
        ("letters_", lambda letters: letters[:-1]),
        ("letters_", lambda letters: letters + 24),
        ("letters_", lambda letters: None),
    ],
)
def test_damaged_templates_never_reach_the_kernel(annotated, key, spoil):
    kernel = AlignmentKernel(EmbeddingScorer(8), "sw+mem").fit(annotated[:3])
    state = kernel.fitted_state()
    with pytest.raises(ValueError, match=r"bounds_|columns_|letters_|A template"):
        kernel.restore(**state | {key: spoil(state[key])})


class Bytes(EmbeddingScorer):
    def pack(self, columns):
        return np.rint(columns * 32).astype(np.int8)

    def unpack(self, stored):
        return stored / 32


def test_packed_templates_score_as_their_unpacked_columns(annotated, monkeypatch):
    monkeypatch.setattr(_alignment, "_BLOCK_RESIDUES", 200)
    packed = AlignmentKernel(Bytes(8)).fit(annotated)
    assert packed.columns_.dtype == np.int8
    assert packed.template_lengths_.tolist() == list(map(len, annotated))
    plain = AlignmentKernel(EmbeddingScorer(8)).fit(annotated)
    exact, columns = plain.transform(annotated), map(packed.template_columns, range(32))
    plain.restore(**plain.fitted_state() | {"columns_": np.vstack([*columns]), "letters_": None})
    expected = plain.transform(annotated)
    assert 1e-4 < abs(expected - exact).max() < 0.02
    assert_allclose(packed.transform(annotated), expected, rtol=1e-5)
    shortlists = packed.score_candidates(annotated, [[9, 2, 30]] * 32)
    assert_allclose(shortlists, expected[:, [9, 2, 30]], rtol=1e-5)
