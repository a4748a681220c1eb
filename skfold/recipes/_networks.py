"""ProtFold-DFG's base rankers: networks on contact maps and profiles."""

from __future__ import annotations

from typing import Any

from sklearn.pipeline import Pipeline

from skfold.annotate import FAST_MODEL, ESMAnnotator
from skfold.crossfit import freeze_if_fitted
from skfold.neural import ConvLSTMNetwork, DeepFRNetwork, FoldEncoder, MotifNetwork
from skfold.ranking import TemplateRanker
from skfold.recipes._common import SVMPipeline, make_svm
from skfold.similarity import VectorSimilarity
from skfold.utils import PathLike, check_choice


def _assemble(source: str, encoder: Any, svm: bool, model: PathLike, device: str) -> Pipeline:
    check_choice("source", source, ("contacts", "profile"))
    annotator = ESMAnnotator(model, None, device=device).set_params(**{source: True})
    cosine = VectorSimilarity(freeze_if_fitted(encoder))
    if svm:
        return SVMPipeline([("esm", annotator), ("cosine", cosine), ("svm", make_svm())])
    return Pipeline([("esm", annotator), ("ranker", TemplateRanker(cosine))])


def make_deepfr(
    encoder: Any = None, *, model: PathLike = FAST_MODEL, device: str = "cpu"
) -> Pipeline:
    """Make DeepFR: rank templates by the cosine of a network on contact maps.

    Parameters
    ----------
    encoder : FoldEncoder, default=None
        One trained on outside data, as in the paper. By default it trains on the
        templates.
    model : str or path-like, default="facebook/esm2_t12_35M_UR50D"
        Predicts the contacts that the proteins lack.
    device : str, default="cpu"
        The torch device.

    Returns
    -------
    Pipeline
        The unfitted steps ``"esm"`` and ``"ranker"``.

    Examples
    --------
    >>> from skfold.recipes import make_deepfr
    >>> make_deepfr()["ranker"].similarity.vectorizer
    FoldEncoder(network=DeepFRNetwork())
    """
    if encoder is None:
        encoder = FoldEncoder(DeepFRNetwork(), device=device)
    return _assemble("contacts", encoder, False, model, device)


def make_deepsvm_fold(
    source: str = "contacts",
    encoder: Any = None,
    *,
    svm: bool = True,
    model: PathLike = FAST_MODEL,
    device: str = "cpu",
) -> Pipeline:
    """Make DeepSVM-fold: a CNN and an LSTM, and an SVM on the cosines with the templates.

    Parameters
    ----------
    source : {"contacts", "profile"}, default="contacts"
        The network's input.
    encoder : FoldEncoder, default=None
        One trained on outside data, as in the paper. By default it trains on the
        templates.
    svm : bool, default=True
        False ranks by the cosine, as ProtFold-DFG uses it.
    model : str or path-like, default="facebook/esm2_t12_35M_UR50D"
        Predicts the input that the proteins lack.
    device : str, default="cpu"
        The torch device.

    Returns
    -------
    Pipeline
        The unfitted steps ``"esm"``, then ``"cosine"`` and ``"svm"``, or ``"ranker"``.

    Examples
    --------
    >>> from skfold.recipes import make_deepsvm_fold
    >>> make_deepsvm_fold("profile")["cosine"].vectorizer
    FoldEncoder(network=ConvLSTMNetwork(source='profile'))
    """
    if encoder is None:
        encoder = FoldEncoder(ConvLSTMNetwork(source), device=device)
    return _assemble(source, encoder, svm, model, device)


def make_motifcnn_fold(
    source: str = "contacts",
    encoder: Any = None,
    *,
    svm: bool = True,
    model: PathLike = FAST_MODEL,
    device: str = "cpu",
) -> Pipeline:
    """Make MotifCNN-fold: a CNN on fixed motifs, and an SVM on the cosines.

    Parameters
    ----------
    source : {"contacts", "profile"}, default="contacts"
        The network's input.
    encoder : FoldEncoder, default=None
        One trained on outside data, as in the paper. By default it trains on the
        templates.
    svm : bool, default=True
        False ranks by the cosine, as ProtFold-DFG uses it.
    model : str or path-like, default="facebook/esm2_t12_35M_UR50D"
        Predicts the input that the proteins lack.
    device : str, default="cpu"
        The torch device.

    Returns
    -------
    Pipeline
        The unfitted steps ``"esm"``, then ``"cosine"`` and ``"svm"``, or ``"ranker"``.

    Examples
    --------
    >>> from skfold.recipes import make_motifcnn_fold
    >>> list(make_motifcnn_fold(svm=False).named_steps)
    ['esm', 'ranker']
    """
    if encoder is None:
        encoder = FoldEncoder(MotifNetwork(source), device=device)
    return _assemble(source, encoder, svm, model, device)
