"""The one training loop."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from tqdm import trange

_generator = threading.RLock()


@contextmanager
def seeded(seed: int, device: str) -> Iterator[None]:
    """Seed torch for a block, and give the caller's random state back afterwards."""
    devices = [torch.device(device)] if device.startswith("cuda") else []
    # The generator is global, so two threads must not train at once.
    with _generator, torch.random.fork_rng(devices), torch.enable_grad():
        torch.manual_seed(seed)
        yield


def minimize(
    loss: Callable[[], Tensor],
    parameters: Iterable[nn.Parameter],
    n_steps: int,
    learning_rate: float,
    verbose: bool = False,
) -> None:
    """Run AdamW on a random loss, with a rate that rises and then falls to zero."""
    optimizer = torch.optim.AdamW(parameters, weight_decay=0.05, fused=True)
    for step in trange(n_steps, desc="Training", disable=not verbose, delay=2):
        done = (step + 0.5) / n_steps
        optimizer.param_groups[0]["lr"] = learning_rate * min(done / 0.1, (1 - done) / 0.9)
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()
