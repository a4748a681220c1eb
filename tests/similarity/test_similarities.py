from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

from skfold import Protein
from skfold.neural import FoldEncoder
from skfold.protein import log_odds
from skfold.ranking import TemplateRanker
from skfold.similarity import (
    AlignmentKernel,
    ContactScorer,
    EmbeddingScorer,
    FoldProjectionScorer,
    HitTableSimilarity,
    PSDCorrection,
    SequenceProfileScorer,
    VectorDifference,
    VectorSimilarity,
)
from tests.helpers import slow_smith_waterman

SCORINGS = ["pam250", "profile", "sofm", "embedding", SequenceProfileScorer(), ContactScorer()]


@pytest.mark.parametrize("scoring", SCORINGS, ids=str)
def test_kernel_is_symmetric_and_agrees_with_its_shortlists_and_alignments(annotated, scoring):
    kernel = AlignmentKernel(scoring, "sw", normalize=None).fit(annotated)
    scores = kernel.transform(annotated)
    # Columns may be kept in half precision, where the BLAS threads decide the last bit.
    rtol = 1e-3 if kernel.scorer_.columns(annotated[0]).dtype == np.float16 else 1e-5
    assert_allclose(scores, scores.T, rtol=rtol)
    indices = np.random.default_rng(0).integers(len(annotated), size=(len(annotated), 5))
    expected = np.take_along_axis(scores, indices, 1)
    assert_allclose(kernel.score_candidates(annotated, indices), expected, rtol=rtol)
    alignment = kernel.align(annotated[0], annotated[5])
    assert_allclose(alignment.score, scores[0, 5], rtol=rtol)
    assert_allclose(alignment.score, slow_smith_waterman(alignment.cells, *kernel.gaps_), rtol=1e-5)


def test_profile_and_sofm_cells_equal_the_literal_sums():
    F = np.random.default_rng(0).dirichlet(np.ones(20), (2, 3))
    P, pair = log_odds(F), [Protein("AAA", profile=f) for f in F]
    cells = AlignmentKernel("profile").fit(pair).align(*pair).cells
    assert_allclose(cells, F[0] @ P[1].T + P[0] @ F[1].T + 1.4, atol=1e-5)
    words, letters = np.array(list(product(range(20), repeat=3))), np.arange(3)
    F, P = F[:, letters, words].prod(axis=2), P[:, letters, words].mean(axis=2)
    cell = AlignmentKernel("sofm").fit(pair).align(*pair).cells[0, 0]
    assert_allclose(cell, F[0] @ P[1] + F[1] @ P[0] + 1.4, atol=1e-5)


def test_sum_and_normalisation():
    def score(**params):
        return AlignmentKernel(**params).fit(["WWWDEFCCC"]).transform(["WWWA"]).item()

    total = score(method="sw", normalize=None) + 2 * score(method="mem", normalize=None)
    assert score(mem_weight=2) == pytest.approx(total / 9)
    assert score(mem_weight=2, normalize="geometric") == pytest.approx(total / 6)


@pytest.mark.parametrize(
    "params",
    [
        {"scoring": "blosum63"},
        {"scoring": "NUC.4.4"},
        {"method": "nw"},
        {"gap_open": -1},
        {"gap_extend": 12},
        {"normalize": True},
        {"min_match": 0},
        {"n_jobs": 0},
        {"mem_scores": 5},
    ],
)
def test_bad_parameter_is_named(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        AlignmentKernel(**params).fit(["MKV"])


@pytest.mark.parametrize("indices", [[[2]], [[-1]], [0], [[0.0]], [[0], [0]]])
def test_bad_shortlist_never_reaches_the_kernel(indices):
    with pytest.raises(ValueError, match="indices"):
        AlignmentKernel().fit(["MKV", "AA"]).score_candidates(["MKV"], indices)


def test_embedding_scores_equal_a_literal_projection_of_the_templates_alone(annotated):
    kernel = AlignmentKernel(EmbeddingScorer(8)).fit(annotated[:4])
    rows = np.vstack([p.embedding for p in annotated[:4]]).astype(float)
    letters, mean = np.array(list("".join(map(str, annotated[:4])))), rows.mean(axis=0)

    def centred(protein):
        own = [rows[letters == letter] - mean for letter in str(protein)]
        return protein.embedding - mean - [0.8 * r.sum(axis=0) / (len(r) + 10) for r in own]

    sample = np.vstack([centred(p) for p in annotated[:4]])
    _, values, axes = np.linalg.svd(sample / sample.std(axis=0), full_matrices=False)
    pair = []
    for protein in annotated[-2:]:
        vectors = centred(protein) / sample.std(axis=0) @ axes[:8].T / np.sqrt(values[:8])
        vectors -= vectors.mean(axis=0) / 2
        pair.append(vectors / np.sqrt(np.mean(np.sum(vectors**2, axis=1))))
    assert_allclose(kernel.align(*annotated[-2:]).cells, pair[0] @ pair[1].T, atol=5e-3)


def test_learned_projection_finds_the_directions_that_a_fold_shares():
    rng = np.random.default_rng(0)
    shared, y = rng.normal(size=(20, 30, 4)), np.arange(120) % 20
    # Four directions belong to the fold; two others are noise, however they are mixed in.
    X = [
        Protein("A" * 30, superfamily=i, embedding=np.hstack([shared[f], rng.normal(size=(30, 2))]))
        for i, f in enumerate(y)
    ]
    weights = np.linalg.norm(FoldProjectionScorer(4).fit(X, y).projection_, axis=1)
    assert weights[:4].min() > 3 * weights[4:].max()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_vector_metrics_equal_scipy(form):
    A, B = np.maximum(np.random.default_rng(0).normal(size=(2, 5, 12)), 0)
    expected = {
        "cosine": 1 - cdist(A, B, "cosine"),
        "correlation": 1 - cdist(A, B, "correlation"),
        "gaussian": np.exp(-0.5 * cdist(A, B)),
        "chebyshev": -cdist(A, B, "chebyshev"),
        "log_minkowski": -np.log(1 + cdist(A, B, "minkowski", p=3)),
    }
    for metric, scores in expected.items():
        similarity = VectorSimilarity("passthrough", metric, p=3, gamma=0.5).fit(form(B))
        assert_allclose(similarity.transform(form(A)), scores, atol=1e-12)
        assert_allclose(
            similarity.score_candidates(form(A), [[3, 1]] * 5), scores[:, [3, 1]], atol=1e-12
        )


def test_vector_difference_gives_a_block_for_each_element():
    difference = VectorDifference("passthrough").fit(np.array([[0, 10], [1, 20], [2, 30]]))
    assert_array_equal(difference.transform([[1, 10]]), [[-1, 0, -1, 0, -10, -20]])


def test_fit_transform_of_a_supervised_similarity_is_out_of_fold():
    rng = np.random.default_rng(0)
    X = [Protein("A", superfamily=i, pooled=rng.normal(size=200)) for i in range(60)]
    y = np.arange(60) % 3
    same = (y[:, None] == y) & ~np.eye(60, dtype=bool)
    similarity = VectorSimilarity(FoldEncoder())
    assert (
        similarity.fit_transform(X, y)[same].mean()
        < 0.2
        < 0.6
        < similarity.transform(X)[same].mean()
    )
    frozen = VectorSimilarity(FrozenEstimator(similarity.vectorizer_))
    assert_allclose(frozen.fit_transform(X, y), similarity.transform(X))


@pytest.mark.parametrize(("method", "mend"), [("clip", lambda v: np.maximum(v, 0)), ("flip", abs)])
def test_psd_correction_treats_training_and_test_rows_alike(method, mend):
    K = np.random.default_rng(0).normal(size=(8, 8))
    values, axes = np.linalg.eigh(K + K.T)
    correction = PSDCorrection(method).fit(K + K.T)
    assert_allclose(
        correction.transform((K + K.T)[:3]), (axes * mend(values) @ axes.T)[:3], atol=1e-10
    )
    with pytest.raises(ValueError, match="symmetric"):
        correction.fit(K)


def test_hit_table_takes_the_best_hit_and_puts_no_hit_last():
    hits = {
        "query": ["q"] * 3,
        "target": ["a", "a", "b"],
        "score": [3, 9, -5],
        "evalue": [1, 0, 100],
    }
    templates, query = [Protein("M", name) for name in "abc"], [Protein("M", "q")]
    assert_array_equal(HitTableSimilarity(hits).fit(templates).transform(query), [[9, -5, -6]])
    assert_allclose(
        HitTableSimilarity(hits, "evalue").fit(templates).transform(query), [[300, -2, -3]]
    )
    model = make_pipeline(HitTableSimilarity(hits), TemplateRanker("precomputed"))
    model.fit(templates, [3, 2, 1])
    assert model.predict(query) == [3]
    with pytest.raises(ValueError, match="No template id"):
        HitTableSimilarity(hits).fit([Protein("M", "other")])
    with pytest.raises(ValueError, match="no id"):
        HitTableSimilarity(hits).fit(["M"])
