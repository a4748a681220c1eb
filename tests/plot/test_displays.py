import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose

from skfold.metrics import evaluate
from skfold.plot import AccuracyDisplay, AlignmentDisplay, CalibrationDisplay, FusionGraphDisplay
from skfold.ranking import list_scores, rank
from skfold.recipes import make_sequence_dfg
from skfold.similarity import AlignmentKernel


@pytest.fixture(autouse=True)
def _close():
    yield
    pyplot.close("all")


def test_graph_shows_each_lists_hits_and_names_stay_text(folds):
    dfg = make_sequence_dfg().fit(folds.data[1:], folds.target[1:])
    query = folds.data[0]
    names = [rf"$\oops{i}$" for i in range(31)]
    display = FusionGraphDisplay.from_estimator(dfg, query, top=2, names=names)
    display.figure_.canvas.draw()
    assert display.names[0] == names[rank(dfg, [query], 1).item()]
    assert display.names[display.hits["top"][0]] == names[list_scores(dfg, [query])["top"].argmax()]


def test_accuracy_dots_are_the_results(folds):
    results = evaluate(make_sequence_dfg(), folds.data, folds.target)
    dots = AccuracyDisplay(results).plot().ax_.lines[0].get_xdata()
    assert_allclose(dots, [100 * result.accuracy[1] for result in results.values()])


def test_calibration_curve_is_weighted():
    ax = CalibrationDisplay([1, 0, 1], [0.25, 0.25, 1.0], [1, 3, 4]).plot().ax_
    assert_allclose(ax.lines[1].get_xydata(), [[0.25, 0.25], [1, 1]])


def test_alignment_path_counts_from_one():
    display = AlignmentDisplay.from_estimator(AlignmentKernel().fit(["M"]), "PPWC", "WC")
    assert np.array_equal(display.ax_.lines[0].get_xydata(), [[1, 3], [2, 4]])
