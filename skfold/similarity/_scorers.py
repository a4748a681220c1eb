"""Column scorers: what it is worth to align one position with another."""

from __future__ import annotations

from abc import ABCMeta, abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skfold._base import ProteinEstimator
from skfold._embeddings import (
    mean_and_scale,
    principal_axes,
    residues,
    sample_residues,
    unit_rows,
)
from skfold._profiles import frequencies, log_odds, sofm_marginals
from skfold._protein import Protein
from skfold._residues import encode, substitution_matrix
from skfold._validation import Proteins, check_number, check_proteins


class ColumnScorer(ProteinEstimator, metaclass=ABCMeta):
    """The base of the objects that ``AlignmentKernel(scoring=...)`` takes.

    A subclass gives each position a vector, in ``columns``. Two positions score the dot
    product of one's ``dual`` with the other, plus ``shift``. Or it sets ``table_`` when
    fitted, and gives each position a ``uint8`` row number of that symmetric table.

    Attributes
    ----------
    gaps : tuple of float
        The costs of opening and extending a gap that suit the scores.
    method : str
        What the kernel's ``method="auto"`` stands for.

    Examples
    --------
    >>> import numpy as np
    >>> from skfold.similarity import AlignmentKernel, ColumnScorer
    >>> class Oily(ColumnScorer):
    ...     gaps, method = (2, 1), "sw"
    ...     def columns(self, protein):
    ...         return np.array([[1.0 if a in "AILMFV" else -1.0] for a in str(protein)])
    >>> AlignmentKernel(Oily(), normalize=None).fit(["ILKE"]).transform(["VVDD"])
    array([[4.]])
    """

    gaps: tuple[float, float] = (11, 1)
    method = "sw+mem"
    shift: float = 0.0

    def fit(self, X: Proteins, y: Any = None) -> Self:
        """Check the parameters, and learn what the scorer needs from the templates.

        Parameters
        ----------
        X : list of str or Protein
            The templates.
        y : array-like, default=None
            Their labels, which few scorers use.

        Returns
        -------
        self
            The fitted scorer.
        """
        check_number("shift", self.shift)
        self._fit(check_proteins(X))
        self.is_fitted_ = True
        return self

    def transform(self, X: Proteins) -> list[np.ndarray]:
        """Return the ``columns`` of each protein.

        Parameters
        ----------
        X : list of str or Protein
            The proteins.

        Returns
        -------
        list of ndarray
            One array a protein, with one row a residue.
        """
        check_is_fitted(self)
        return [self.columns(protein) for protein in check_proteins(X)]

    @abstractmethod
    def columns(self, protein: Protein) -> np.ndarray:
        """Return a vector, or a row number of ``table_``, for each position.

        Parameters
        ----------
        protein : Protein
            The protein.

        Returns
        -------
        ndarray of shape (length, n_dimensions) or (length,)
            Vectors in float16 are stored so, and others as float32.
        """

    def dual(self, columns: np.ndarray) -> np.ndarray:
        """Return the query's side of the dot product, which must stay symmetric.

        Parameters
        ----------
        columns : ndarray of shape (length, n_dimensions)
            The query's vectors.

        Returns
        -------
        ndarray of shape (length, n_dimensions)
            By default, the same vectors.
        """
        return columns

    def _fit(self, proteins: list[Protein]) -> None:
        pass


class MatrixScorer(ColumnScorer):
    """Score residues by a substitution matrix.

    Parameters
    ----------
    matrix : str, default="blosum62"
        A protein matrix that Biopython has, such as ``"blosum45"`` or ``"pam250"``.

    Attributes
    ----------
    table_ : ndarray of shape (24, 24)
        The scores, in the order ``ARNDCQEGHILKMFPSTWYVBZJX``.

    Examples
    --------
    >>> from skfold.similarity import MatrixScorer
    >>> MatrixScorer("pam250").fit(["MKV"]).table_[0, :3]
    array([ 2., -2.,  0.])
    """

    def __init__(self, matrix: str = "blosum62") -> None:
        self.matrix = matrix

    def _fit(self, proteins: list[Protein]) -> None:
        self.table_ = substitution_matrix(str(self.matrix)).copy()

    def columns(self, protein: Protein) -> np.ndarray:
        """Return the code of each residue."""
        return encode(protein.sequence)


class ProfileScorer(ColumnScorer):
    """Score profile columns as ``F_x·P_y + F_y·P_x + shift``.

    ``F`` is a column's frequencies and ``P`` its log2 odds, so the unit is BLOSUM62's
    half bit. The profile is the protein's own, else its MSA's, else BLOSUM62's rows.

    Parameters
    ----------
    shift : float, default=0.0
        Added to every cell. Larger values make alignments longer.
    pseudocount : float, default=0.5
        The share of each column that is spread by BLOSUM62 before taking log-odds.

    Examples
    --------
    >>> from skfold.similarity import AlignmentKernel, ProfileScorer
    >>> kernel = AlignmentKernel(ProfileScorer(shift=-0.5), method="sw")
    >>> int(kernel.fit(["DEDEDE", "MRILW"]).transform(["MKVLW"]).argmax())
    1
    """

    def __init__(self, shift: float = 0.0, pseudocount: float = 0.5) -> None:
        self.shift = shift
        self.pseudocount = pseudocount

    def _fit(self, proteins: list[Protein]) -> None:
        check_number("pseudocount", self.pseudocount, 0.001, 1)

    def columns(self, protein: Protein) -> np.ndarray:
        """Return frequencies and log-odds, side by side."""
        profile = frequencies(protein)
        return np.hstack([profile, log_odds(profile, self.pseudocount)])

    def dual(self, columns: np.ndarray) -> np.ndarray:
        """Swap the halves, so that frequencies meet log-odds."""
        return np.roll(columns, columns.shape[1] // 2, axis=1)


class SOFMScorer(ProfileScorer):
    """Score columns of two sequence-order frequency matrices, like profile columns.

    ``F`` is the frequencies of the k-mers that start at a column. A k-mer's log-odds
    ``P`` is the mean of its letters', so the sum over ``20**k`` k-mers factorises into
    ``k`` sums over 20 letters.

    Parameters
    ----------
    k : int, default=3
        The length of a k-mer.
    shift : float, default=0.0
        Added to every cell.
    pseudocount : float, default=0.5
        The share of each letter's frequencies that is spread by BLOSUM62.

    Examples
    --------
    >>> from skfold.similarity import SOFMScorer
    >>> SOFMScorer(k=3).fit(["MKVLW"]).transform(["MKVLW"])[0].shape
    (5, 120)
    """

    def __init__(
        self, k: int = 3, shift: float = 0.0, pseudocount: float = 0.5
    ) -> None:
        super().__init__(shift, pseudocount)
        self.k = k

    def _fit(self, proteins: list[Protein]) -> None:
        super()._fit(proteins)
        check_number("k", self.k, 1, 5, integer=True)

    def columns(self, protein: Protein) -> np.ndarray:
        """Return the frequencies and log-odds of each letter of the k-mers."""
        letters = sofm_marginals(protein, self.k)
        halves = [letters, log_odds(letters, self.pseudocount) / self.k]
        return np.hstack([half.reshape(len(protein), -1) for half in halves])


class EmbeddingScorer(ColumnScorer):
    """Score residues by the cosine of their embeddings, plus a shift.

    Embeddings are standardised and projected on the principal axes of the training
    residues. No label is used.

    Parameters
    ----------
    n_components : int, default=128
        The number of axes. Time and memory grow in proportion.
    center : float, default=0.5
        The share of a protein's mean vector that is taken from each of its residues,
        so that likeness of the whole does not count again in every cell.
    shift : float, default=0.0
        Added to every cell.

    Attributes
    ----------
    mean_ : ndarray of shape (n_dimensions,)
        The mean training residue.
    projection_ : ndarray of shape (n_dimensions, n_components)
        The map that is applied after subtracting the mean.

    Examples
    --------
    >>> import numpy as np
    >>> from skfold import Protein
    >>> from skfold.similarity import EmbeddingScorer
    >>> protein = Protein("MKVL", embedding=np.eye(4))
    >>> EmbeddingScorer(n_components=2).fit([protein]).columns(protein).shape
    (4, 2)
    """

    gaps = (0.25, 0.02)
    method = "sw"

    def __init__(
        self, n_components: int = 128, center: float = 0.5, shift: float = 0.0
    ) -> None:
        self.n_components = n_components
        self.center = center
        self.shift = shift

    def _fit(self, proteins: list[Protein]) -> None:
        check_number("n_components", self.n_components, 1, integer=True)
        check_number("center", self.center, 0, 1)
        sample = sample_residues(proteins)
        self.mean_, scale = mean_and_scale(sample)
        axes = principal_axes((sample - self.mean_) / scale, self.n_components)
        self.projection_ = axes / scale[:, None]

    def columns(self, protein: Protein) -> np.ndarray:
        """Return a unit vector for each residue."""
        centred = residues(protein, len(self.mean_)) - self.mean_
        vectors = unit_rows(centred @ self.projection_)
        return unit_rows(vectors - self.center * vectors.mean(axis=0)).astype(
            np.float16
        )
