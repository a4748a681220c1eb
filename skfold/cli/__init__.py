"""The ``skfold`` command."""

from skfold.cli._main import main

__all__ = ["main"]
