from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from skfold import Protein
from skfold.datasets import fetch_lindahl, fetch_scope, load_labelled, make_folds
from skfold.io import read_hits
from skfold.model_selection import (
    FamilyHoldout,
    SuperfamilyKFold,
    VolumeSampler,
    drop_related,
    find_related,
)
from tests.helpers import random_sequence, run_tool, write_fasta


@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 3)), min_size=8),
    st.integers(2, 3),
    st.booleans(),
)
def test_superfamily_kfold_invariants(members, n_splits, shuffle):
    y = np.array([f for f, _ in members])
    groups = np.array([f"{f}.{s}" for f, s in members])
    testable = SuperfamilyKFold.testable(y, groups)
    assume(len(set(groups[testable])) >= n_splits)
    splits = list(SuperfamilyKFold(n_splits, shuffle, 0 if shuffle else None).split(y, y, groups))
    for train, test in splits:
        assert sorted([*train, *test]) == list(range(len(y)))
        assert not set(groups[train]) & set(groups[test])
        assert set(y[test]) <= set(y[train])
    assert sorted(np.concatenate([test for _, test in splits])) == list(np.flatnonzero(testable))


def test_sides_are_balanced_and_shuffles_differ(lindahl):
    tests = [
        next(SuperfamilyKFold(2, True, seed).split(lindahl.data, lindahl.target))[1]
        for seed in (0, 0, 1)
    ]
    assert all(abs(len(test) - 160.5) < 3 for test in tests)
    assert set(tests[0]) == set(tests[1]) != set(tests[2])


def test_groups_that_mix_labels_still_leave_a_template():
    y, groups = np.array(list("aabaaa")), [0, 0, 0, 1, 2, 3]
    with pytest.raises(ValueError, match="Too few"):
        list(SuperfamilyKFold().split(y, y, groups))


def test_splitter_errors(folds):
    with pytest.raises(ValueError, match="No groups"):
        list(SuperfamilyKFold().split(["MK", "AA"], [0, 0]))
    with pytest.raises(ValueError, match="Too few superfamilies"):
        list(SuperfamilyKFold().split(["MK", "AA"], [0, 1], [0, 1]))
    with pytest.raises(ValueError, match=r"X\[2\] has no superfamily"):
        list(SuperfamilyKFold().split([*folds.data[:2], "MK"], [0, 0, 0]))


def test_family_holdout_on_the_7329_set():
    data, cv = fetch_scope(version="7329", level="superfamily"), FamilyHoldout()
    folds = np.array([label.rpartition(".")[0] for label in data.target])
    families = cv.families(data.target, data.groups)
    assert len(families) == cv.get_n_splits(data.data, data.target) == 142
    for family, (train, test) in zip(families, cv.split(data.data, data.target), strict=True):
        own = folds == family.rsplit(".", 2)[0]
        assert not set(data.groups[train]) & set(data.groups[test])
        assert set(data.groups[test][own[test]]) == {family}
        assert set(data.target[train][own[train]]) == {family.rpartition(".")[0]}


def test_automated_families_are_on_neither_side():
    families = np.array(["a.1.1.1", "a.1.1.2", "a.1.1.0", "b.1.1.1", "b.2.1.1", "b.2.1.0"])
    for split in FamilyHoldout(1, 1).split(families, [f[:5] for f in families], families):
        assert sorted(np.concatenate(split)) == [0, 1, 3, 4]


def test_volume_sampling_matches_the_exact_distribution():
    X = np.random.default_rng(0).normal(size=(5, 3))
    subsets = list(combinations(range(5), 2))
    volumes = np.array([np.linalg.det(X[list(s)] @ X[list(s)].T) for s in subsets])
    sampler = VolumeSampler(2, np.random.RandomState(0))
    counts = Counter(tuple(sampler.fit(X).indices_) for _ in range(4000))
    assert_allclose([counts[s] / 4000 for s in subsets], volumes / volumes.sum(), atol=0.02)


def test_filter_drops_all_that_blast_finds(lindahl):
    database, test = fetch_lindahl(subset="all").data, lindahl.data[::4]
    run_tool(f"makeblastdb -dbtype prot -in {write_fasta('db.fa', database)}")
    run_tool(
        f"blastp -db db.fa -query {write_fasta('q.fa', test)} -evalue 1e-4 -outfmt 6 -out hits"
    )
    blast = set(read_hits("hits").target)
    dropped = {p.id for p in np.delete(database, drop_related(database, test, "sequence"))}
    assert len(blast - dropped) <= 2
    assert len(dropped) < 1.15 * len(blast)


def test_short_identical_sequence_is_related():
    assert find_related(["AG", "KE"], ["AG", "WW"]).toarray().astype(bool).tolist() == [
        [True, False],
        [False, False],
    ]


def test_superfamily_that_alignment_misses_is_dropped_by_name_or_reported():
    data = make_folds(2, 2, 2, divergence=1, random_state=0)
    assert drop_related(data.data[1:], data.data[:1], evalue=1e-30).tolist() == [*range(1, 7)]
    with pytest.warns(UserWarning, match="'new'"):
        drop_related(data.data, [Protein("MKV", "new")])
    with pytest.raises(ValueError, match="level='sequence'"):
        drop_related(["MKV"], ["MKV"])


@pytest.mark.parametrize("level", ["fold", "superfamily", "family"])
def test_whole_superfamily_is_dropped_at_any_level_of_labels(level):
    families = ["a.1.1.1", "a.1.1.2", "a.1.11.1", "a.1.2.1"]
    records = [Protein(random_sequence(60, i), f"p{i} {f}") for i, f in enumerate(families)]
    data = load_labelled(write_fasta("outside.fa", records), level=level)
    assert drop_related(data.data, [records[0].sequence]).tolist() == [2, 3]
    assert drop_related(data.data[1:], data.data[:1]).tolist() == [1, 2]
    cath = ["1.10.8.10.1", "1.10.8.10.2", "1.10.8.100.1", "1.10.8.20.1"]
    assert drop_related(records, [records[0].sequence], groups=cath).tolist() == [2, 3]
