"""SOFM-SDGSW and its forerunners.

They read the user's MSAs or profiles, and otherwise BLOSUM62's rows. To predict profiles
instead, put ``ESMAnnotator(layers=None, profile=True)`` in front.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC

from skfold.feature_extraction import SOFMVectorizer
from skfold.model_selection import VolumeSampler
from skfold.neural import KNNScorer, TwinCNNScorer
from skfold.recipes._common import SVMPipeline, make_svm
from skfold.similarity import AlignmentKernel, MSARefiner

Pairs = Sequence[Sequence[Any]] | None


def _assemble(scoring: Any, method: str, n_templates: int | None, n_jobs: int | None) -> Pipeline:
    kernel = AlignmentKernel(scoring, method, n_jobs=n_jobs)
    sampler = "passthrough" if n_templates is None else VolumeSampler(n_templates, 0)
    return SVMPipeline([("kernel", kernel), ("sampler", sampler), ("svm", make_svm())])


def make_sofm_top() -> Pipeline:
    """Make SOFM-Top: an SVM on the counts of each SOFM column's most frequent k-mers.

    Returns
    -------
    Pipeline
        The unfitted steps ``"sofm"``, ``"scale"`` and ``"svm"``.

    Examples
    --------
    >>> from skfold.datasets import make_folds
    >>> from skfold.recipes import make_sofm_top
    >>> data = make_folds(random_state=0)
    >>> make_sofm_top().fit(data.data[:-3], data.target[:-3]).predict(data.data[-3:])
    array(['f3', 'f3', 'f3'], dtype='<U2')
    """
    svm = LinearSVC(class_weight="balanced", dual=False)
    return SVMPipeline([("sofm", SOFMVectorizer()), ("scale", TfidfTransformer()), ("svm", svm)])


def make_sofm_sw(*, n_jobs: int | None = None) -> Pipeline:
    """Make SOFM-SW: an SVM on the Smith-Waterman scores of SOFMs against the templates.

    Parameters
    ----------
    n_jobs : int, default=None
        The number of threads for alignment.

    Returns
    -------
    Pipeline
        The unfitted steps ``"kernel"``, ``"sampler"`` and ``"svm"``.

    Examples
    --------
    >>> from skfold.datasets import make_folds
    >>> from skfold.recipes import make_sofm_sw
    >>> data = make_folds(random_state=0)
    >>> make_sofm_sw().fit(data.data[:-3], data.target[:-3]).predict(data.data[-3:])
    array(['f3', 'f3', 'f3'], dtype='<U2')
    """
    return _assemble("sofm", "sw", None, n_jobs)


def make_sofm_smsw(
    pairs: Pairs = None, *, n_templates: int | None = None, n_jobs: int | None = None
) -> Pipeline:
    """Make SOFM-SMSW: SOFM-SW with a substitution score learned by kNN.

    Parameters
    ----------
    pairs : list, default=None
        Trusted alignments for the score to learn from; see ``skfold.neural.KNNScorer``.
        By default those within the training data.
    n_templates : int, default=None
        Give the SVM the scores against only so many templates, drawn by volume sampling.
    n_jobs : int, default=None
        The number of threads for alignment.

    Returns
    -------
    Pipeline
        The unfitted steps ``"kernel"``, ``"sampler"`` and ``"svm"``.

    Examples
    --------
    >>> from skfold.datasets import make_folds
    >>> from skfold.recipes import make_sofm_smsw
    >>> data = make_folds(random_state=0)
    >>> make_sofm_smsw().fit(data.data[:-3], data.target[:-3]).predict(data.data[-3:])
    array(['f3', 'f3', 'f3'], dtype='<U2')
    """
    return _assemble(KNNScorer(pairs), "sw", n_templates, n_jobs)


def make_sofm_sdsw(
    pairs: Pairs = None, *, n_templates: int | None = None, n_jobs: int | None = None
) -> Pipeline:
    """Make SOFM-SDSW: SOFM-SW with a substitution score learned by a CNN.

    Parameters
    ----------
    pairs : list, default=None
        Trusted alignments for the score to learn from; see ``skfold.neural.KNNScorer``.
        By default those within the training data.
    n_templates : int, default=None
        Give the SVM the scores against only so many templates, drawn by volume sampling.
    n_jobs : int, default=None
        The number of threads for alignment.

    Returns
    -------
    Pipeline
        The unfitted steps ``"kernel"``, ``"sampler"`` and ``"svm"``.

    Examples
    --------
    >>> from skfold.datasets import make_folds
    >>> from skfold.recipes import make_sofm_sdsw
    >>> data = make_folds(random_state=0)
    >>> make_sofm_sdsw().fit(data.data[:-3], data.target[:-3]).predict(data.data[-3:])
    array(['f3', 'f3', 'f3'], dtype='<U2')
    """
    return _assemble(TwinCNNScorer(pairs), "sw", n_templates, n_jobs)


def make_sofm_sdgsw(
    pairs: Pairs = None,
    *,
    n_templates: int | None = None,
    refine: bool = False,
    n_jobs: int | None = None,
) -> Pipeline:
    """Make SOFM-SDGSW: SOFM-SDSW's local score plus the global score of exact matches.

    Parameters
    ----------
    pairs : list, default=None
        Trusted alignments for the score to learn from; see ``skfold.neural.KNNScorer``.
        By default those within the training data.
    n_templates : int, default=None
        Give the SVM the scores against only so many templates, drawn by volume sampling.
    refine : bool, default=False
        First add each protein's best-aligned training proteins to its MSA.
    n_jobs : int, default=None
        The number of threads for alignment.

    Returns
    -------
    Pipeline
        The unfitted steps ``"kernel"``, ``"sampler"`` and ``"svm"``, after ``"refine"``.

    Examples
    --------
    >>> from skfold.datasets import make_folds
    >>> from skfold.recipes import make_sofm_sdgsw
    >>> data = make_folds(random_state=0)
    >>> make_sofm_sdgsw().fit(data.data[:-3], data.target[:-3]).predict(data.data[-3:])
    array(['f3', 'f3', 'f3'], dtype='<U2')
    """
    steps = _assemble(TwinCNNScorer(pairs), "sw+mem", n_templates, n_jobs).steps
    refiner = MSARefiner(AlignmentKernel(TwinCNNScorer(pairs), n_jobs=n_jobs))
    return SVMPipeline([("refine", refiner), *steps] if refine else steps)
