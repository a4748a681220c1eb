"""The forward pass of a dense head, for torch and for NumPy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from scipy.special import ndtr


def dense_forward(
    x: Any,
    weights: Sequence[Any],
    linear: Callable[..., Any] = lambda x, weight, bias: x @ weight.T + bias,
    gelu: Callable[[Any], Any] = lambda x: x * ndtr(x),
    dropout: Callable[[Any], Any] = lambda x: x,
) -> Any:
    """Run one layer, or two, given as weight, bias and so on. The defaults are NumPy's."""
    x = dropout(x)
    if hidden := weights[:-2]:
        x = dropout(gelu(linear(x, *hidden)))
    return linear(x, *weights[-2:])
