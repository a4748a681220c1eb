"""The forward pass of ESM-2, on the weights of a Hugging Face checkpoint.

``transformers`` has the same network and is the tests' oracle. This one packs
sequences end to end, so that no work goes to padding, stops at the deepest layer
that is needed, and loads in a fraction of the time.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor

# ESM-2 was trained with this share of its tokens masked, and rescales for it.
_TRAINING_MASK_RATE = 0.15 * 0.8


class ESMNetwork:
    """ESM-2 for inference.

    Parameters
    ----------
    folder : Path
        Holds ``config.json``, ``vocab.txt`` and the ``.safetensors`` weights.
    device : str
        A torch device.
    dtype : str
        The type of the matrix products. The residual stream stays float32.
    """

    def __init__(self, folder: Path, device: str, dtype: str) -> None:
        config = json.loads((folder / "config.json").read_text())
        self.n_layers: int = config["num_hidden_layers"]
        self.n_heads: int = config["num_attention_heads"]
        self.width: int = config["hidden_size"]
        self.eps: float = config["layer_norm_eps"]
        self.token_dropout: bool = config["token_dropout"]
        tokens = (folder / "vocab.txt").read_text().split()
        self.vocabulary = {token: i for i, token in enumerate(tokens)}
        self.device = torch.device(device)
        self.dtype: torch.dtype = getattr(torch, dtype)
        self._stored = {
            name.removeprefix("esm."): tensor
            for file in sorted(folder.glob("*.safetensors"))
            for name, tensor in load_file(file).items()
        }
        self._ready: dict[str, Tensor] = {}

    def tokenize(self, sequence: str) -> Tensor:
        """Return the token numbers of a sequence, between its start and end marks."""
        unknown = self.vocabulary["X"]
        letters = ["<cls>", *sequence, "<eos>"]
        return torch.tensor([self.vocabulary.get(a, unknown) for a in letters])

    def embed(
        self, sequences: Sequence[str], layers: Collection[int]
    ) -> list[dict[int, np.ndarray]]:
        """Return, for each sequence, its ``(length, width)`` output of each layer."""
        tokens = [self.tokenize(sequence) for sequence in sequences]
        states = self._forward(tokens, layers)
        parts = {
            layer: state.cpu().split([len(t) for t in tokens]) for layer, state in states.items()
        }
        return [
            {layer: parts[layer][i][1:-1].numpy() for layer in layers} for i in range(len(tokens))
        ]

    def profile(self, sequence: str, alphabet: str, stride: int) -> np.ndarray:
        """Predict each residue with it and every ``stride``-th residue masked."""
        positions = torch.arange(len(sequence))
        n_passes = min(stride, len(sequence))
        copies = self.tokenize(sequence).repeat(n_passes, 1)
        copies[positions % stride, positions + 1] = self.vocabulary["<mask>"]
        state = self._forward(list(copies), [self.n_layers])[self.n_layers]
        state = state.view(n_passes, -1, self.width)[positions % stride, positions + 1]
        state = F.gelu(self._linear(state, "lm_head.dense")).float()
        state = self._norm(state, "lm_head.layer_norm")
        logits = F.linear(
            state, self._weight("embeddings.word_embeddings.weight"), self._weight("lm_head.bias")
        )
        columns = [self.vocabulary[letter] for letter in alphabet]
        return logits[:, columns].softmax(dim=1).cpu().numpy()

    def contacts(self, sequence: str) -> np.ndarray:
        """Predict contact probabilities from the attention of every head."""
        weights = self._weight("contact_head.regression.weight").view(self.n_layers, -1)
        logits = self._weight("contact_head.regression.bias")
        state, rotation = self._start([self.tokenize(sequence)])
        for layer in range(self.n_layers):
            query, key, value = self._project(state, layer, rotation)
            attention = (query @ key.mT).float().mul(key.shape[-1] ** -0.5).softmax(-1)
            state = self._finish(state, layer, attention.to(self.dtype) @ value)
            pairs = attention[:, 1:-1, 1:-1] + attention[:, 1:-1, 1:-1].mT
            totals = pairs.sum(dim=2, keepdim=True)
            pairs = pairs - totals * totals.mT / totals.sum(dim=1, keepdim=True)
            logits = logits + torch.tensordot(weights[layer], pairs, dims=1)
        return logits.sigmoid().cpu().numpy()

    def _forward(self, tokens: Sequence[Tensor], layers: Collection[int]) -> dict[int, Tensor]:
        lengths = [len(t) for t in tokens]
        state, rotation = self._start(tokens)
        states = {}
        for layer in range(max(layers)):
            parts = self._project(state, layer, rotation)
            attended = [
                F.scaled_dot_product_attention(q[None], k[None], v[None])[0]
                for q, k, v in zip(*(p.split(lengths, 1) for p in parts), strict=True)
            ]
            state = self._finish(state, layer, torch.cat(attended, dim=1))
            if layer + 1 == self.n_layers:
                state = self._norm(state, "encoder.emb_layer_norm_after")
            if layer + 1 in layers:
                states[layer + 1] = state
        return states

    def _start(self, tokens: Sequence[Tensor]) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """Return the packed input vectors, and the rotary cosines and sines."""
        scales = []
        for row in tokens:
            scale = torch.ones(len(row))
            if self.token_dropout:
                scale = (row != self.vocabulary["<mask>"]).float()
                scale *= (1 - _TRAINING_MASK_RATE) / scale.mean()
            scales.append(scale)
        table = self._weight("embeddings.word_embeddings.weight")
        state = table[torch.cat(list(tokens)).to(self.device)]
        state = state * torch.cat(scales).to(self.device)[:, None]
        head = self.width // self.n_heads
        # The checkpoints were trained with these rates rounded to half precision.
        rates = (10000 ** -(torch.arange(0, head, 2) / head)).half().float()
        angles = torch.cat([torch.arange(len(t)) for t in tokens])[:, None] * rates
        angles = angles.to(self.device)[:, None]
        cos, sin = angles.cos(), angles.sin()
        return state, (torch.cat([cos, cos], dim=-1), torch.cat([-sin, sin], dim=-1))

    def _project(self, state: Tensor, layer: int, rotation: tuple[Tensor, Tensor]) -> list[Tensor]:
        """Return query, key and value, each ``(n_heads, n_tokens, head)``."""
        prefix = f"encoder.layer.{layer}.attention"
        normed = self._norm(state, f"{prefix}.LayerNorm").to(self.dtype)
        parts = []
        for name in ("query", "key", "value"):
            part = self._linear(normed, f"{prefix}.self.{name}")
            part = part.view(len(state), self.n_heads, -1)
            if name != "value":
                turned = part.roll(part.shape[-1] // 2, dims=-1)
                part = torch.addcmul(part * rotation[0], turned, rotation[1])
            parts.append(part.to(self.dtype).transpose(0, 1))
        return parts

    def _finish(self, state: Tensor, layer: int, attended: Tensor) -> Tensor:
        prefix = f"encoder.layer.{layer}"
        attended = attended.transpose(0, 1).reshape(len(state), self.width)
        state = state + self._linear(attended, f"{prefix}.attention.output.dense")
        hidden = self._norm(state, f"{prefix}.LayerNorm")
        hidden = F.gelu(self._linear(hidden, f"{prefix}.intermediate.dense"))
        return state + self._linear(hidden, f"{prefix}.output.dense")

    def _linear(self, x: Tensor, name: str) -> Tensor:
        weight = self._weight(f"{name}.weight", self.dtype)
        return F.linear(x.to(self.dtype), weight, self._weight(f"{name}.bias", self.dtype))

    def _norm(self, x: Tensor, name: str) -> Tensor:
        weight, bias = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        return F.layer_norm(x, (self.width,), weight, bias, self.eps)

    def _weight(self, name: str, dtype: torch.dtype = torch.float32) -> Tensor:
        # Converted on first use: layers past the deepest one needed stay on disk.
        if name not in self._ready:
            if name not in self._stored:
                raise ValueError(f"The model's checkpoint has no weights {name!r}.")
            self._ready[name] = self._stored[name].to(self.device, dtype)
        return self._ready[name]
