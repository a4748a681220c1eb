"""ESM-2 as ``transformers`` runs it: on a GPU, in bfloat16, and for contacts."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from transformers import EsmConfig, EsmModel

from skfold.annotate._checkpoint import Weights


class TorchNetwork:
    """The layers of ESM-2 up to the deepest of ``layers`` or, with None, its contacts."""

    def __init__(
        self, weights: Weights, layers: Sequence[int] | None, dtype: str, device: str
    ) -> None:
        depth = weights.config["num_hidden_layers"]
        # One layer more than is read, since the last one's output is normalised.
        settings = {"num_hidden_layers": min(max(layers or [depth]) + 1, depth)}
        settings["attn_implementation"] = "sdpa" if layers else "eager"
        model = EsmModel(EsmConfig(**weights.config | settings), add_pooling_layer=False)
        for name, tensor in model.named_parameters():
            if "position_embeddings" not in name and not (layers and "contact_head" in name):
                tensor.data = torch.tensor(weights[name])
        for name, rates in model.named_buffers():
            if "inv_freq" in name:
                rates.copy_(rates.half())  # The checkpoints were trained with them rounded.
        self._model, self._layers = model.to(device).eval(), layers or ()
        self._device, self._is_half = torch.device(device), dtype == "bfloat16"
        self._lock = threading.Lock()

    def states(self, tokens: np.ndarray) -> list[np.ndarray]:
        """Return the ``(n_tokens, width)`` output of each of the layers."""
        with self._running(tokens) as inputs:
            states = self._model(*inputs, output_hidden_states=True).hidden_states
        return [states[layer][0].float().cpu().numpy() for layer in self._layers]

    def contacts(self, tokens: np.ndarray) -> np.ndarray:
        """Predict contact probabilities from the attention of every head."""
        weights, bias = self._model.contact_head.regression.parameters()
        with self._running(tokens) as inputs:
            maps = self._model(*inputs, output_attentions=True).attentions
            logits = bias.float()
            # Layer by layer: the model's own head makes several copies of all the maps.
            for heads, attention in zip(weights.view(len(maps), -1), maps, strict=True):
                pairs = attention[0, :, 1:-1, 1:-1].float()
                pairs = pairs + pairs.mT
                totals = pairs.sum(dim=2, keepdim=True)
                pairs -= totals * totals.mT / totals.sum(dim=1, keepdim=True)
                logits = logits + (heads[:, None, None] * pairs).sum(dim=0)
            return logits.sigmoid().cpu().numpy()

    @contextmanager
    def _running(self, tokens: np.ndarray) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        ids = torch.tensor(tokens[None], device=self._device)
        precision = torch.autocast(self._device.type, torch.bfloat16, enabled=self._is_half)
        # torch spreads one run over the cores, and its maps of attention are large.
        with self._lock, torch.no_grad(), precision:
            yield ids, torch.ones_like(ids)
