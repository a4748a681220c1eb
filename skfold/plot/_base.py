"""What every display does."""

from __future__ import annotations

from abc import ABCMeta, abstractmethod
from typing import Any, Self

from skfold.utils import require_extra


def as_text(name: object) -> str:
    """Keep matplotlib from reading a user's name as a formula."""
    return str(name).replace("$", r"\$")


class Display(metaclass=ABCMeta):
    """Holds what is to be drawn; ``plot`` draws it and sets ``ax_`` and ``figure_``."""

    _size: tuple[float, float] = (5.5, 4.5)

    def plot(self, ax: Any = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default in a new figure.

        Returns
        -------
        self
            The display, with ``ax_`` and ``figure_``.
        """
        require_extra("plot", "skfold.plot", "matplotlib")
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(figsize=self._size, layout="constrained")[1]
        self._draw(ax)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    @abstractmethod
    def _draw(self, ax: Any) -> None: ...
