from itertools import product

import numpy as np
import pytest
from Bio.Align import substitution_matrices
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.fft import dct
from scipy.stats import zscore

from skfold import Protein
from skfold.feature_extraction import (
    ACCVectorizer,
    CompositionVectorizer,
    ContactVectorizer,
    EmbeddingPooler,
    MomentPooler,
    SOFMVectorizer,
    TopNGramVectorizer,
)
from skfold.protein import frequencies, log_odds
from tests.helpers import AMINO_ACIDS

PROFILE = np.random.default_rng(0).dirichlet(np.ones(20), 6)


def features(vectorizer, protein):
    row = vectorizer.fit_transform([protein])
    row = (row.toarray() if sparse.issparse(row) else row)[0]
    return pytest.approx(
        dict(zip(vectorizer.get_feature_names_out()[row != 0], row[row != 0], strict=True)),
        abs=1e-6,
    )


def test_top_n_grams_of_a_bare_sequence_follow_blosum62():
    blosum = substitution_matrices.load("BLOSUM62")
    for letter in AMINO_ACIDS:
        word = "".join(sorted(AMINO_ACIDS, key=lambda other: -blosum[letter][other])[:3])
        assert features(TopNGramVectorizer(3), letter) == {word: 1}


def test_best_source_is_profile_then_msa_then_sequence():
    protein = Protein("AA", msa=["WY", "WY", "W-"])
    assert features(TopNGramVectorizer(2), protein) == {"WA": 0.5, "YA": 0.5}
    assert features(TopNGramVectorizer(2), protein.replace(profile=np.ones((2, 20)))) == {"AR": 1}


def test_gaps_do_not_count_in_a_profile():
    protein = Protein("AC", msa=["AC", "RC", "RC", "-C"])
    assert_allclose(frequencies(protein)[0, :2], [1 / 3, 2 / 3])


def test_sofm_counts_gap_free_kmers():
    protein = Protein("MKVL", msa=["MKVL", "A-VL", "A-VL", "WKIL", "WKIL"])
    assert features(SOFMVectorizer(k=2, n=1), protein) == dict.fromkeys(["WK", "KI", "VL"], 1 / 3)


def test_sofm_of_a_profile_equals_the_spelled_out_product():
    expected = {}
    for start in range(4):
        words = sorted(
            product(range(20), repeat=3), key=lambda w: -PROFILE[start + np.arange(3), w].prod()
        )
        for word in ("".join(AMINO_ACIDS[i] for i in w) for w in words[:4]):
            expected[word] = expected.get(word, 0) + 1 / 4
    assert features(SOFMVectorizer(n=4), Protein("AAAAAA", profile=PROFILE)) == expected


def test_composition():
    assert features(CompositionVectorizer(2), "AAXAAK") == {"AA": 2 / 3, "AK": 1 / 3}
    one_hot = Protein("WWW", profile=np.eye(20)[[0, 1, 1]])
    assert features(CompositionVectorizer(2, "profile"), one_hot) == {"AR": 0.5, "RR": 0.5}


def test_acc_equals_the_literal_sum():
    s = log_odds(PROFILE) - log_odds(PROFILE).mean(axis=0)
    expected = {
        f"{AMINO_ACIDS[a]}{AMINO_ACIDS[b]}_lag{lag}": np.mean(
            [s[i, a] * s[i + lag, b] for i in range(6 - lag)]
        )
        for a, b, lag in product(range(20), range(20), (1, 2))
    }
    assert features(ACCVectorizer(2), Protein("AAAAAA", profile=PROFILE)) == expected


@pytest.mark.parametrize(
    "vectorizer", [SOFMVectorizer(), CompositionVectorizer(3), ACCVectorizer()]
)
def test_protein_shorter_than_the_window_gives_zeros(vectorizer):
    assert features(vectorizer, "M") == {}


def test_wide_output_is_sparse():
    assert sparse.issparse(TopNGramVectorizer(3).fit_transform(["MKV"]))


def test_contacts_tell_strands_apart():
    hairpin = Protein("A" * 30, contacts=np.eye(30)[::-1])
    summary = features(ContactVectorizer(None), hairpin).expected
    assert summary["antiparallel"] > 0.6
    assert "parallel" not in summary


def test_pooler_standardises_by_the_training_proteins():
    a, b, c = (Protein("MK", embedding=[[v, 1], [v + 2, 1]]) for v in (0, 4, 8))
    assert_allclose(EmbeddingPooler().fit([a, b]).transform([c]), [[3, 0]])
    with pytest.raises(ValueError, match=r"'p1' has no embedding.*ESMAnnotator"):
        EmbeddingPooler().fit([Protein("MK", "p1")])
    with pytest.raises(ValueError, match="same model"):
        EmbeddingPooler().fit([a, Protein("M", embedding=[[1]])])


def test_moments_equal_scipys_cosine_transform_and_numpys_covariance():
    rng = np.random.default_rng(0)
    X = [Protein("G" * n, embedding=rng.normal(size=(n, 6))) for n in range(9, 20)]
    pooler, rows = MomentPooler(4, 2, 3).fit(X), []
    for protein in X:
        vectors = protein.embedding @ pooler.projection_
        vectors /= np.sqrt(vectors.var(axis=0).sum())
        waves = dct(vectors, axis=0)[1:3] / len(protein)
        covariances = np.cov(vectors[:, :3].T, bias=True)[np.triu_indices(3)]
        rows.append([*protein.embedding.mean(axis=0, dtype=float), *waves.flat, *covariances])
    assert_allclose(pooler.transform(X), zscore(rows), atol=1e-3)
    assert len(pooler.get_feature_names_out()) == 6 + 8 + 6
    assert np.isfinite(pooler.transform([Protein("M", embedding=np.ones((1, 6)))])).all()
