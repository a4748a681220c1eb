import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skfold import FoldRecognizer, Protein
from skfold.annotate import FAST_MODEL, find_checkpoint
from skfold.annotate._checkpoint import Weights
from skfold.datasets import fetch_scope
from skfold.ranking import rank
from skfold.recognizer._calibration import fit_logistic
from skfold.recognizer._chains import make_chains
from skfold.recognizer._holdout import hold_out
from skfold.recognizer._search import is_repetitive
from skfold.recognizer._segments import find_segments
from tests.helpers import MODEL, random_sequence
from tests.recognizer.samples import DATA, TRAIN

FIRST, SECOND = str(DATA.data[1]), str(DATA.data[17])


def spans(row):
    return [int(end) for part in row["ranges"].split(",") for end in part.split("-")]


def test_known_is_confident_and_nonsense_is_not(recognizer):
    rows = recognizer.recognize(DATA.data[~TRAIN])
    assert [row["fold"] for row in rows] == DATA.target[~TRAIN].tolist()
    assert np.mean([row["call"] == "confident" for row in rows]) > 0.6
    nonsense = ["Q" * 80, "EAAAK" * 16, "M", *(random_sequence(80, seed) for seed in range(10))]
    assert not any(row["call"] == "confident" for row in recognizer.recognize(nonsense))


def test_library_of_two_labels_is_not_confident_of_other_folds():
    scope, rng = fetch_scope(), np.random.default_rng(1)
    short = np.array([len(protein) < 150 for protein in scope.data])
    known = [rng.permutation(np.flatnonzero(short & (scope.target == f))) for f in ("a.1", "b.1")]
    train, test = (np.concatenate([r[part] for r in known]) for part in (slice(20), slice(20, 26)))
    others = rng.permutation(np.flatnonzero(short & ~np.isin(scope.target, ["a.1", "b.1"])))[:60]
    recognizer = FoldRecognizer(MODEL).fit(scope.data[train], scope.target[train])

    def n_confident(rows):
        found = recognizer.recognize(scope.data[rows])
        return len({row["query"] for row in found if row["call"] == "confident"})

    assert n_confident(others) <= 3
    assert n_confident(test) >= 6


def test_small_library_claims_no_more_than_its_proteins_can_prove():
    X, y = DATA.data[[0, 1, 2, 16, 17, 18]], DATA.target[[0, 1, 2, 16, 17, 18]]
    with pytest.warns(UserWarning, match="confidence is rough"):
        recognizer = FoldRecognizer(MODEL, templates=False).fit(X, y)
    assert recognizer.predict_confidence(X).max() <= 7 / 8


def test_ranks_and_probabilities(recognizer):
    assert_allclose(recognizer.predict_proba(DATA.data[:8]).sum(axis=1), 1)
    rows = recognizer.recognize(DATA.data[20:21], top=99)
    assert [row["rank"] for row in rows] == [1, 2, 3, 4, 5, 6]
    assert (rows[0]["fold"], len({row["fold"] for row in rows})) == ("f1", 6)
    chances = [row["confidence"] for row in rows]
    assert chances == sorted(chances, reverse=True)
    assert sum(chances) <= 1.003
    assert all(0 <= row["superfamily_confidence"] <= row["confidence"] for row in rows)


def test_joined_domains_are_each_reported(recognizer):
    a, b = recognizer.recognize([FIRST + SECOND])
    assert (a["fold"], b["fold"], a["start"], b["end"]) == ("f0", "f1", 1, len(FIRST + SECOND))
    assert a["end"] + 1 == b["start"] == pytest.approx(len(FIRST), abs=15)


def test_row(with_templates):
    (row,) = with_templates.recognize([Protein("HHHHHHSSGLVPRGSH" + FIRST, "q", description="Tag")])
    assert list(row) == [
        *("query", "start", "end", "rank", "fold", "superfamily", "confidence", "call", "template"),
        *("query_start", "query_end", "template_start", "template_end"),
        *("pooled_score", "alignment_score", "encoder_score"),
        *("ranges", "fold_name", "superfamily_name", "superfamily_confidence", "description"),
    ]
    end = 16 + len(FIRST)
    expected = {"query": "q", "description": "Tag", "ranges": f"17-{end}", "template": "p0_0_1"}
    expected |= {"query_start": 17, "query_end": end, "template_start": 1}
    expected |= {"fold_name": "The first fold", "superfamily_name": "Its first group"}
    assert {name: row[name] for name in expected} == expected
    (empty,) = with_templates.recognize(["MK"], top=3)
    assert empty == dict.fromkeys(row) | {"query": 0, "rank": 1, "call": "none"}


def test_repeats_insertions_and_fragments(with_templates):
    n, m = len(FIRST), len(SECOND)
    # Long enough to be embedded in windows and searched in tiles.
    repeats = with_templates.recognize([FIRST * 17])
    assert_allclose(
        [spans(row) for row in repeats], [(i * n + 1, i * n + n) for i in range(17)], atol=2
    )
    host, guest = with_templates.recognize([FIRST[:40] + SECOND + FIRST[40:]])
    assert (host["fold"], guest["fold"]) == ("f0", "f1")
    assert_allclose(spans(host) + spans(guest), [1, 40, m + 41, n + m, 41, m + 40], atol=3)
    (part,) = with_templates.recognize([SECOND[35:]])
    assert (part["fold"], part["template_start"]) == ("f1", pytest.approx(36, abs=3))


def test_parts_can_be_used_on_their_own(with_templates):
    (classifier,), (annotator,) = with_templates.classifiers_, with_templates.annotators_
    queries = annotator.transform([SECOND])
    assert classifier.template_ids_[rank(classifier.ranker_, queries, 1)] == "p1_0_1"
    assert classifier.fold_encoder_.transform(queries).shape == (1, 256)
    assert with_templates.finder_.find(queries)[0][0].ranges == [(1, len(SECOND))]


def test_scores_of_a_template_are_its_own_also_off_the_shortlist(with_templates):
    (classifier,), rows = with_templates.classifiers_, with_templates.recognize([SECOND], top=6)
    queries = with_templates.annotators_[0].transform([SECOND])
    places = [classifier.template_ids_.tolist().index(row["template"]) for row in rows]
    assert not set(places) <= set(classifier.ranker_.shortlist(queries).templates[0])
    for name, similarity in classifier.ranker_.named_lists_.items():
        expected = similarity.transform(queries)[0, places]
        assert_allclose([row[f"{name}_score"] for row in rows], expected, atol=2e-3)


def test_large_model_reads_only_the_doubtful_domains(monkeypatch):
    rows = np.flatnonzero(TRAIN)[:36]
    recognizer = FoldRecognizer(FAST_MODEL, search_model=MODEL)
    recognizer.fit(DATA.data[rows], DATA.target[rows])
    queries = [*DATA.data[:48:4], *DATA.data[80:84]]
    fast = recognizer.set_params(preset="fast").predict_confidence(queries)
    full = recognizer.set_params(preset="default").predict_confidence(queries)
    is_settled = fast.max(axis=1) >= 0.9
    assert 0 < is_settled.sum() < len(queries)
    assert_array_equal((fast == full).all(axis=1), is_settled)


def test_only_a_copy_of_the_model_can_stand_in(with_templates):
    with_templates.save("saved")
    shutil.copytree(Weights(find_checkpoint(MODEL, None)).folder, "copy")
    rows = FoldRecognizer.load("saved", model="copy").recognize([FIRST])
    assert rows == with_templates.recognize([FIRST])
    with pytest.raises(ValueError, match="has other weights"):
        FoldRecognizer.load("saved", model=FAST_MODEL).predict([FIRST])


def test_segments_worked_by_hand():
    axes = np.eye(3, dtype=np.float32)
    three = axes[np.repeat([0, 1, 2], [90, 120, 75])]
    assert find_segments(three, axes) == [(0, 90), (90, 210), (210, 285)]
    assert find_segments(axes[np.repeat([0, 1], [200, 10])], axes) == [(0, 210)]
    assert find_segments(axes[[0]], axes) == [(0, 1)]


def test_held_out_kinds_are_what_they_say():
    labels, groups = np.arange(400) // 20, np.arange(400) // 4
    held, kinds = hold_out(labels, groups, 0.1, np.random.default_rng(0))
    assert set(kinds[held]) == {0, 1, 2}
    assert_array_equal(kinds == 2, ~np.isin(labels, labels[~held]))
    assert_array_equal(kinds == 0, np.isin(groups, groups[~held]))


def test_made_up_chains_hold_each_domain_once_where_they_say():
    domains, seen = [random_sequence(60, seed) for seed in range(40)], []
    for text, owners in make_chains(domains, np.random.default_rng(0)):
        for number in set(owners) - {-1}:
            part = "".join(np.array(list(text))[owners == number])
            assert len(part) >= 30
            assert part in domains[number]
            seen.append(number)
    assert sorted(seen) == list(range(40))


def test_confidence_recovers_a_known_curve_but_no_score_counts_against_a_call():
    rng = np.random.default_rng(0)
    score, length, noise = rng.normal(size=(3, 5000))
    right = rng.random(5000) < 1 / (1 + np.exp(1 - 2 * score + length + 0.2 * noise))
    found = fit_logistic({"score": score, "length": length, "other": noise}, right, np.ones(5000))
    assert found == pytest.approx({"score": 2, "length": -1, "other": 0, "intercept": -1}, abs=0.15)
    assert found["other"] == 0


def test_real_domains_are_not_taken_for_repeats(lindahl):
    assert sum(is_repetitive(str(protein)) for protein in lindahl.data) <= 2
    assert is_repetitive("GPP" * 20)
