"""A network trained on fold labels, as a vectorizer."""

from __future__ import annotations

import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import Tags, check_random_state, gen_batches

from skfold.crossfit import Training
from skfold.feature_extraction import VectorizerMixin
from skfold.neural._networks import Network, PooledNetwork
from skfold.protein import Protein, Proteins, check_proteins
from skfold.utils import check_device, check_number, require_extra, unit_rows

# Cosines times this are the logits.
_SCALE = 16.0


class FoldEncoder(VectorizerMixin):
    """Train a network to classify folds, and use its last layer as a protein's vector.

    The loss is a softmax over the cosines with one prototype a fold, less a margin for
    the true one. Superfamilies are drawn by the fourth root of their size, so small ones count.
    It trains inside a Pipeline, or once on outside data and is then wrapped in
    ``sklearn.frozen.FrozenEstimator``. Needs the ``esm`` extra.

    Parameters
    ----------
    network : network, default=None
        The architecture and its input; by default ``PooledNetwork()``.
    n_components : int, default=256
        The width of the last layer, which is scaled to unit length.
    n_epochs : int, default=None
        The passes over the data; by default the network's own. 0 leaves it untrained.
    margin : float, default=0.2
        The margin, in cosine.
    device : str, default="cpu"
        A torch device, such as ``"cuda"``, for training and encoding.
    random_state : int, RandomState instance or None, default=0
        Seeds the weights and the batches.
    verbose : bool, default=False
        Show progress on standard error.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The training folds.
    prototypes_ : ndarray of shape (n_classes, n_components)
        A unit vector for each.
    network_ : network
        The prepared copy of ``network``.
    module_ : torch.nn.Module
        The trained weights.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from skfold.annotate import ESMAnnotator
    >>> from skfold.datasets import make_folds
    >>> from skfold.neural import FoldEncoder
    >>> data = make_folds(random_state=0)
    >>> model = make_pipeline(ESMAnnotator("facebook/esm2_t6_8M_UR50D"), FoldEncoder())
    >>> model.fit(data.data, data.target).transform(["MKVLAAGIVG"]).shape
    (1, 256)
    """

    __metadata_request__fit = {"groups": True}

    def __init__(
        self,
        network: Network | None = None,
        n_components: int = 256,
        *,
        n_epochs: int | None = None,
        margin: float = 0.2,
        device: str = "cpu",
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool = False,
    ) -> None:
        self.network = network
        self.n_components = n_components
        self.n_epochs = n_epochs
        self.margin = margin
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Proteins, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Train the network.

        Parameters
        ----------
        X : list of str or Protein
            The proteins, with the input that the network reads.
        y : array-like of shape (n_proteins,)
            Their folds.
        groups : array-like of shape (n_proteins,), default=None
            Their superfamilies; by default ``Protein.superfamily``, or else the folds.

        Returns
        -------
        self
            The fitted encoder.
        """
        require_extra("esm", "FoldEncoder", "torch")
        check_number("n_components", self.n_components, 1, integer=True)
        check_number("n_epochs", self.n_epochs or 0, 0, integer=True)
        check_number("margin", self.margin, 0, 1)
        check_device(self.device, "FoldEncoder")
        if not isinstance(self.network, Network | None):
            raise ValueError(f"network must be a network of skfold.neural; got {self.network!r}.")
        training = Training(check_proteins(X), y, groups)
        if not training.labels.any():
            raise ValueError("FoldEncoder needs at least two classes in y.")
        order = training.order
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        units = (training.labels if training.named_groups is None else training.groups)[order]
        proteins = training.rows(order)
        network = clone(self.network or PooledNetwork())
        network.prepare(proteins, seed)
        views = [network.views(protein) for protein in proteins]
        self._train(
            network, views, training.labels[order], np.bincount(units)[units] ** -0.75, seed
        )
        self.network_, self.classes_ = network, np.unique(training.y)
        return self

    def _train(
        self,
        network: Network,
        views: list[np.ndarray],
        labels: np.ndarray,
        chances: np.ndarray,
        seed: int,
    ) -> None:
        import torch
        import torch.nn.functional as F

        from skfold.neural._training import minimize, seeded

        counts = np.array([len(view) for view in views])
        inputs = torch.from_numpy(np.concatenate(views)).to(self.device)
        targets = torch.from_numpy(np.repeat(labels, counts)).to(self.device)
        weights = torch.from_numpy(np.repeat(chances / counts, counts)).to(self.device)
        # Small data gets small batches, so that an epoch is still several steps.
        batch_size = min(network.batch_size, max(len(labels) // 8, 8))
        n_epochs = network.n_epochs if self.n_epochs is None else self.n_epochs
        with seeded(seed, str(self.device)):
            module = network.build(self.n_components).to(self.device)
            start = 0.01 * torch.randn(labels.max() + 1, self.n_components)
            prototypes = torch.nn.Parameter(start.to(self.device))

            def loss() -> torch.Tensor:
                batch = torch.multinomial(weights, batch_size, replacement=True)
                cosines = F.normalize(module(inputs[batch].float())) @ F.normalize(prototypes).T
                margins = self.margin * F.one_hot(targets[batch], len(prototypes))
                return F.cross_entropy(_SCALE * (cosines - margins), targets[batch])

            n_steps = n_epochs * -(-len(labels) // batch_size)
            parameters = [prototypes, *(p for p in module.parameters() if p.requires_grad)]
            minimize(loss, parameters, n_steps, network.learning_rate, self.verbose)
        module.zero_grad()
        self.module_ = module.cpu().eval()
        self.prototypes_ = unit_rows(prototypes.detach().cpu().numpy())

    def _transform(self, proteins: list[Protein]) -> np.ndarray:
        import torch

        # The weights stay on the CPU, so that a pickle opens anywhere.
        on_cpu = str(self.device) == "cpu"
        module = self.module_ if on_cpu else copy.deepcopy(self.module_).to(self.device)
        blocks = []
        for batch in gen_batches(len(proteins), 128):
            views = [self.network_.views(protein) for protein in proteins[batch]]
            with torch.no_grad():
                outputs = module(torch.from_numpy(np.concatenate(views)).to(self.device).float())
            starts = np.cumsum([0, *map(len, views[:-1])])
            blocks.append(np.add.reduceat(outputs.cpu().numpy(), starts))
        return unit_rows(np.concatenate(blocks))

    def _names(self) -> list[str]:
        return [f"encoder{i}" for i in range(self.prototypes_.shape[1])]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
