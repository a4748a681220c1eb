"""The recogniser as an estimator."""

from __future__ import annotations

import os
import warnings
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.validation import check_is_fitted

from skfold.annotate import DEFAULT_MODEL, ESMAnnotator
from skfold.base import ProteinEstimator
from skfold.crossfit import Training
from skfold.protein import Protein, Proteins, check_proteins
from skfold.recognizer import _format
from skfold.recognizer._calibration import confidences, is_repetitive
from skfold.recognizer._library import Library, Scores
from skfold.recognizer._training import Labelled, build_library
from skfold.utils import PathLike, check_choice, check_number

PRETRAINED = Path(__file__).with_name("scope.skfold")

_CHUNK = 256


class _Segment(NamedTuple):
    query: str | int
    start: int
    protein: Protein


class FoldRecognizer(ClassifierMixin, ProteinEstimator):
    """Recognise folds from bare sequences, with a calibrated confidence.

    ``fit`` trains a ``FoldEncoder``. A query's mean embedding picks 400 templates, which
    DFG ranks by alignment and by the encoder, pooling each label's. The weights and the
    confidence are learned on twins that lack some of the proteins, groups and labels, for
    queries of which 60% are from a known group, 20% from a new group of a known label,
    and 20% have a new label. Needs the ``esm`` extra.

    Parameters
    ----------
    model : str or path-like, default="facebook/esm2_t30_150M_UR50D"
        The language model.
    templates : bool, default=True
        Keep the training proteins and align with them. False keeps only a prototype of
        each label and group, which is far smaller and somewhat less accurate.
    threshold : float, default=0.8
        The confidence from which a call is ``"confident"``.
    device : str, default="cpu"
        A torch device, such as ``"cuda"``.
    cache : bool or path-like, default=True
        The cache of embeddings; see ``ESMAnnotator``.
    n_jobs : int, default=None
        The number of threads for alignment.
    random_state : int, RandomState instance or None, default=0
        Seeds training and calibration.
    verbose : bool, default=True
        Show progress on standard error.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.

    Examples
    --------
    >>> from skfold import FoldRecognizer
    >>> from skfold.datasets import make_folds
    >>> data = make_folds(random_state=0)
    >>> recognizer = FoldRecognizer("facebook/esm2_t6_8M_UR50D", verbose=False)
    >>> recognizer.fit(data.data, data.target).save("mine.skfold")
    >>> (row,) = FoldRecognizer.load("mine.skfold").recognize(data.data[:1])
    >>> row["fold"], row["superfamily"], row["template"]
    ('f0', 'f0.s0', 'p0_0_0')
    """

    __metadata_request__fit = {"groups": True}

    def __init__(
        self,
        model: PathLike = DEFAULT_MODEL,
        *,
        templates: bool = True,
        threshold: float = 0.8,
        device: str = "cpu",
        cache: bool | PathLike = True,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool = True,
    ) -> None:
        self.model = model
        self.templates = templates
        self.threshold = threshold
        self.device = device
        self.cache = cache
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @classmethod
    def pretrained(cls, **params: Any) -> Self:
        """Return the recogniser of all 1,257 SCOPe folds that ships with skfold.

        It has seen SCOPe's labels, so no benchmark on SCOP data may use it.

        Parameters
        ----------
        **params : dict
            Parameters to set, such as ``device``.

        Returns
        -------
        FoldRecognizer
            The fitted recogniser.
        """
        return cls.load(PRETRAINED, **params)

    @classmethod
    def load(cls, path: PathLike, **params: Any) -> Self:
        """Load a saved recogniser. The file holds no pickle, so this runs no code.

        Parameters
        ----------
        path : path-like
            The file.
        **params : dict
            Parameters to set. ``model`` may name a folder with a copy of the same model.

        Returns
        -------
        FoldRecognizer
            The fitted recogniser.
        """
        header, arrays = _format.read(path)
        self = cls(header["model"], threshold=header.get("threshold", 0.8))
        self._library, self.classes_ = Library(arrays), arrays["folds"]
        self._checkpoint = header["model"], header["revision"]
        self.templates = self._library.has_templates
        if params.get("templates", self.templates) != self.templates:
            raise ValueError(f"templates is fixed by fit: {path} has {self.templates}.")
        return self.set_params(**params)

    def save(self, path: PathLike) -> None:
        """Save the recogniser, with all that it needs but the language model.

        Parameters
        ----------
        path : path-like
            The file. An old one is replaced only once the new one is complete.
        """
        check_is_fitted(self)
        model, revision = self._checkpoint
        header = {"model": model, "revision": revision, "threshold": float(self.threshold)}
        _format.write(path, header, self._library.arrays)

    def fit(self, X: Proteins, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Embed the proteins, train and calibrate.

        Parameters
        ----------
        X : list of str or Protein
            The templates: single domains.
        y : array-like of shape (n_proteins,)
            Their labels.
        groups : array-like of shape (n_proteins,), default=None
            Their superfamilies; by default ``Protein.superfamily``. With neither, each
            label is one group.

        Returns
        -------
        self
            The fitted recogniser.
        """
        check_choice("templates", self.templates, (True, False))
        check_number("threshold", self.threshold, 0, 1)
        data = Training(check_proteins(X), y, groups)
        if not data.labels.any():
            raise ValueError("FoldRecognizer needs at least two classes in y.")
        names = np.full(len(data.y), "") if data.named_groups is None else data.named_groups
        names, numbers = np.unique(names.astype(str), return_inverse=True)
        pairs, members = np.unique(data.labels * len(names) + numbers, return_inverse=True)
        annotator = self._annotator(None)
        everything = Labelled(annotator.transform(data.X), data.labels, members)
        library = build_library(
            everything.take(data.order),
            annotator.transform,
            self.templates,
            check_random_state(self.random_state).randint(2**31 - 1),
            self.n_jobs,
            device=self.device,
            verbose=self.verbose,
        )
        self.classes_ = np.array(np.unique(data.y).tolist())
        library.arrays |= {"folds": self.classes_, "groups": names[pairs % len(names)]}
        model, revision = annotator.checkpoint_[:2]
        self._library = library
        self._checkpoint = (os.path.abspath(model) if os.path.isdir(model) else model, revision)
        return self

    def predict(self, X: Proteins) -> np.ndarray:
        """Return the best label of each protein, taken as one domain.

        Parameters
        ----------
        X : list of str or Protein
            The queries.

        Returns
        -------
        ndarray of shape (n_queries,)
            The labels.
        """
        best = self.predict_confidence(X).argmax(axis=1)
        return self.classes_[best]

    def predict_confidence(self, X: Proteins) -> np.ndarray:
        """Return the probability that each label is right, for proteins of one domain.

        Parameters
        ----------
        X : list of str or Protein
            The queries.

        Returns
        -------
        ndarray of shape (n_queries, n_classes)
            What a row lacks of one is the chance that no label is right.
        """
        proteins, annotator = self._start(X)
        proteins = annotator.transform(proteins)
        chunks = gen_batches(len(proteins), _CHUNK)
        return np.vstack([self._score(proteins[rows])[1] for rows in chunks])

    def predict_proba(self, X: Proteins) -> np.ndarray:
        """Return ``predict_confidence``, with the chance of no label spread over all.

        Parameters
        ----------
        X : list of str or Protein
            The queries.

        Returns
        -------
        ndarray of shape (n_queries, n_classes)
            Rows that sum to one.
        """
        chances = self.predict_confidence(X)
        return chances + (1 - chances.sum(axis=1, keepdims=True)) / chances.shape[1]

    def recognize(self, X: Proteins, top: int = 1) -> list[dict[str, Any]]:
        """Cut each protein into domains, and give the best folds of each.

        Parameters
        ----------
        X : list of str or Protein
            The queries.
        top : int, default=1
            How many folds to give for each segment.

        Returns
        -------
        list of dict
            The rows of ``skfold predict``, ready for ``pandas.DataFrame``. Ranges count
            from 1 and include their end. A query with no id is named by its position.
        """
        check_number("top", top, 1, integer=True)
        check_number("threshold", self.threshold, 0, 1)
        proteins, annotator = self._start(X)
        segments, rows = self._cut(proteins, annotator), []
        for batch in gen_batches(len(segments), _CHUNK):
            scores, chances = self._score([segment.protein for segment in segments[batch]])
            for n, segment in enumerate(segments[batch]):
                best = np.argsort(-scores.folds[n], kind="stable")[:top]
                for rank, fold in enumerate(best, 1):
                    row = {"query": segment.query, "start": segment.start + 1}
                    row |= {"end": segment.start + len(segment.protein), "rank": rank}
                    row |= self._describe(segment, scores, n, fold, chances[n, fold])
                    rows.append(row)
        return rows

    def _cut(self, proteins: list[Protein], annotator: ESMAnnotator) -> list[_Segment]:
        proteins = annotator.transform(proteins)
        segments = []
        for i, ranges in enumerate(self._library.segment(proteins)):
            parts = [proteins[i]]
            if len(ranges) > 1:
                # The library knows domains on their own, so the parts are embedded again.
                parts = annotator.transform([str(proteins[i])[a:b] for a, b in ranges])
            name = i if proteins[i].id is None else proteins[i].id
            for (start, _), part in zip(ranges, parts, strict=True):
                segments.append(_Segment(name, start, part))
        return segments

    def _describe(
        self, segment: _Segment, scores: Scores, n: int, fold: int, chance: float
    ) -> dict[str, Any]:
        library = self._library
        best = np.where(library.entry_folds == fold, scores.entries[n], -np.inf).argmax()
        chance = round(float(chance), 3)
        row = {
            "fold": self.classes_[fold].item(),
            "superfamily": library.arrays["groups"][library.entry_groups[best]].item() or None,
            "confidence": chance,
            "call": "confident" if chance >= self.threshold else "uncertain",
        }
        if library.has_templates:
            pairs = library.align(scores.queries[n], int(best)).pairs
            pairs = pairs + np.array([segment.start + 1, 1])
            ends = pairs[[0, -1]].T.ravel().tolist() if len(pairs) else [None] * 4
            names = "query_start", "query_end", "template_start", "template_end"
            row["template"] = library.arrays["template_ids"][best].item() or None
            row |= dict(zip(names, ends, strict=True))
            row |= {f"{k}_score": round(float(v[n, best]), 3) for k, v in scores.lists.items()}
        return row

    def _annotator(self, revision: str | None) -> ESMAnnotator:
        options = {name: getattr(self, name) for name in ("device", "cache", "verbose")}
        return ESMAnnotator(self.model, revision=revision, **options).fit(["A"])

    def _start(self, X: Proteins) -> tuple[list[Protein], ESMAnnotator]:
        check_is_fitted(self)
        proteins, (model, revision) = check_proteins(X), self._checkpoint
        if self._library.has_templates:
            self._library.ranker.n_jobs = self.n_jobs
        annotator = self._annotator(revision if os.fspath(self.model) == model else None)
        if annotator.checkpoint_.revision != revision:
            warnings.warn(
                f"The library was trained on {model}. Unless {self.model} is a copy of "
                "it, the results mean nothing.",
                UserWarning,
                stacklevel=3,
            )
        return proteins, annotator

    def _score(self, proteins: list[Protein]) -> tuple[Scores, np.ndarray]:
        scores, arrays = self._library.score(proteins), self._library.arrays
        chances = confidences(scores.folds, scores.features, arrays["confidence"], arrays["shares"])
        # Repeats lie outside all that was calibrated on, and can look like any helix.
        chances[[is_repetitive(protein.sequence) for protein in proteins]] *= 0.1
        return scores, chances
