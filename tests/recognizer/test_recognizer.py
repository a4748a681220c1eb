import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skfold import FoldRecognizer
from skfold.datasets import make_folds
from skfold.neural import FoldEncoder
from skfold.recognizer._calibration import confidences, fit_confidence, hold_out, is_repetitive
from skfold.recognizer._estimator import PRETRAINED
from skfold.recognizer._library import Library
from skfold.recognizer._segments import find_segments
from skfold.recognizer._training import _layers
from tests.helpers import MODEL, ROUNDING, UBIQUITIN, random_sequence

DATA = make_folds(6, 4, 4, length=80, divergence=0.2, random_state=0)
TRAIN = np.arange(96) % 4 > 0


@pytest.fixture(scope="module", params=[True, False], ids=["templates", "prototypes"])
def recognizer(request):
    return FoldRecognizer(MODEL, templates=request.param).fit(DATA.data[TRAIN], DATA.target[TRAIN])


def test_known_is_confident_and_nonsense_is_not(recognizer):
    rows = recognizer.recognize(DATA.data[~TRAIN])
    assert np.mean([row["fold"] for row in rows] == DATA.target[~TRAIN]) > 0.9
    assert np.mean([row["call"] == "confident" for row in rows]) > 0.6
    nonsense = ["Q" * 80, "EAAAK" * 16, "M", *(random_sequence(80, seed) for seed in range(10))]
    assert sum(row["call"] == "confident" for row in recognizer.recognize(nonsense)) <= 1


def test_small_library_claims_no_more_than_its_proteins_can_prove():
    X, y = DATA.data[[0, 1, 2, 16, 17, 18]], DATA.target[[0, 1, 2, 16, 17, 18]]
    with pytest.warns(UserWarning, match="confidence is rough"):
        recognizer = FoldRecognizer(MODEL, templates=False).fit(X, y)
    assert recognizer.predict_confidence(X).max() <= 7 / 8


def test_probabilities(recognizer):
    X = DATA.data[:8]
    assert_allclose(recognizer.predict_proba(X).sum(axis=1), 1)
    rows = recognizer.recognize(X[:1], top=99)
    assert [row["rank"] for row in rows] == [1, 2, 3, 4, 5, 6]
    assert_allclose(
        [row["confidence"] for row in rows],
        np.sort(recognizer.predict_confidence(X)[0])[::-1],
        atol=1e-3,
    )


def test_joined_domains_are_reported_by_segment(recognizer):
    first, second = str(DATA.data[1]), str(DATA.data[17])
    a, b = recognizer.recognize([first + second])
    assert (a["fold"], b["fold"], a["start"], b["end"]) == ("f0", "f1", 1, len(first + second))
    assert a["end"] + 1 == b["start"] == pytest.approx(len(first), abs=15)
    if recognizer.templates:
        assert b["template"] == "p1_0_1"
        assert (b["query_end"], b["template_end"]) == (b["end"], len(second))


def test_saved_file_needs_no_cache_and_gives_the_same(recognizer):
    recognizer.save("saved")
    loaded = FoldRecognizer.load("saved", cache="empty")
    assert loaded.templates == recognizer.templates
    expected = recognizer.predict_proba(DATA.data[:6])
    assert_allclose(loaded.predict_proba(DATA.data[:6]), expected, atol=ROUNDING / 2)


def test_file_of_format_version_1_still_opens():
    # Its networks are narrow, to keep the file small.
    path = Path(__file__).with_name("version1.skfold")
    query = make_folds(3, 3, 2, length=30, random_state=0).data[3]
    rows = FoldRecognizer.load(path).recognize([query], top=2)
    names = ("fold", "template", "confidence", "pooled_score", "alignment_score", "encoder_score")
    assert [row[name] for row in rows for name in names] == pytest.approx(
        ["f0", "p0_1_1", 0.915, 1.0, 1.0, 1.0, "f1", "p1_2_0", 0.003, 0.223, 0.128, 0.016], abs=0.02
    )


class Trap:
    def __reduce__(self):
        return Path("sprung").touch, ()


def test_bad_files_are_refused_and_run_no_code():
    content, arrays = PRETRAINED.read_bytes(), dict(np.load(PRETRAINED))
    later = np.array(json.dumps(json.loads(arrays["header"].item()) | {"version": 2}))
    for changes, cause in [
        ({"header": later}, "version 2.*Upgrade"),
        ({"folds": np.array([Trap()])}, "damaged"),
        ({"decoy": arrays["decoy"][None]}, "decoy"),
        ({"summary_axes": arrays["summary_axes"][:, :5]}, "fit together"),
        ({"group_folds": arrays["group_folds"] + 1}, "group_folds"),
    ]:
        np.savez("bad.npz", **arrays | changes)
        with pytest.raises(ValueError, match=cause):
            FoldRecognizer.load("bad.npz")
    for damaged in (
        b"",
        b">p\nMKV\n",
        content[:-99],
        content[:99_999] + b"oops" + content[100_003:],
    ):
        Path("bad").write_bytes(damaged)
        with pytest.raises(ValueError, match="bad is damaged"):
            FoldRecognizer.load("bad")
    assert not Path("sprung").exists()


def test_failed_save_keeps_the_old_file(monkeypatch):
    def fail(file, **arrays):
        file.write(b"half")
        raise KeyboardInterrupt

    Path("old").write_text("old")
    monkeypatch.setattr(np, "savez", fail)
    with pytest.raises(KeyboardInterrupt):
        FoldRecognizer.pretrained().save("old")
    assert [(p.name, p.read_text()) for p in Path().iterdir()] == [("old", "old")]


def test_pretrained_is_small_and_holds_no_sequence():
    assert PRETRAINED.stat().st_size <= 10_000_000
    assert not any(name.startswith("template") for name in zipfile.ZipFile(PRETRAINED).namelist())
    recognizer = FoldRecognizer.pretrained()
    assert len(recognizer.classes_) == 1257
    (row,) = recognizer.recognize([UBIQUITIN])
    assert (row["superfamily"], row["call"]) == ("d.15.1", "confident")


def test_stored_encoder_equals_the_torch_module(folds, annotated):
    encoder = FoldEncoder().fit(annotated, folds.target)
    names = "hidden_weight", "hidden_bias", "output_weight", "output_bias"
    library = Library(dict(zip(names, _layers(encoder), strict=True)))
    summaries = encoder.network_.pooler_.transform(annotated)
    assert_allclose(library.encode(summaries), encoder.transform(annotated), atol=1e-3)


def test_segments_worked_by_hand():
    axes = np.eye(3, dtype=np.float32)
    assert find_segments(axes[np.repeat([0, 1, 2], [90, 120, 75])], axes) == [
        (0, 90),
        (90, 210),
        (210, 285),
    ]
    assert find_segments(axes[np.repeat([0, 1], [200, 10])], axes) == [(0, 210)]
    assert find_segments(axes[[0]], axes) == [(0, 1)]


def test_held_out_kinds_are_what_they_say():
    labels, groups = np.arange(400) // 20, np.arange(400) // 4
    held, kinds = hold_out(labels, groups, 0.1, np.random.default_rng(0))
    assert set(kinds[held]) == {0, 1, 2}
    assert_array_equal(kinds == 2, ~np.isin(labels, labels[~held]))
    assert_array_equal(kinds == 0, np.isin(groups, groups[~held]))


def test_confidence_recovers_a_known_curve():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(5000, 1))
    right = rng.random(5000) < 1 / (1 + np.exp(1 - 2 * x[:, 0]))
    coefficients = fit_confidence(x, right, np.zeros(5000, int))
    assert_allclose(coefficients, [2, -1], atol=0.15)
    chances = confidences(rng.random((5000, 4)), x, coefficients, np.array([1, 10, 0.5]))
    assert (chances.sum(axis=1) <= 1).all()


def test_real_domains_are_not_taken_for_repeats(lindahl):
    assert sum(is_repetitive(str(protein)) for protein in lindahl.data) <= 2
