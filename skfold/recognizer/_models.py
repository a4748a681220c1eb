"""The language models of a recogniser: choosing them, and finding the same ones again."""

from __future__ import annotations

import os
from typing import Any

from sklearn.utils import Bunch

from skfold.annotate import (
    FAST_MODEL,
    ESMAnnotator,
    files_digest,
    find_checkpoint,
    weights_digest,
)
from skfold.utils import PathLike

# Spelled out, since a saved file must not follow a later meaning of "auto".
_LAYERS, _POOLED_LAYERS = (0.6, 0.83), (0.43, 0.6, 0.73, 0.83)
_FAST_WIDTH = 480


def choose(model: PathLike, search_model: PathLike, templates: bool) -> list[Bunch]:
    """Describe the model of each stage, the small one first."""
    if not templates:
        return [_describe(model, _POOLED_LAYERS)]
    if search_model == "auto":
        # Who gives a folder may have no way to download another model.
        is_large = (
            not os.path.isdir(model) and find_checkpoint(str(model), None).width > _FAST_WIDTH
        )
        search_model = FAST_MODEL if is_large else model
    # A part of a chain has only the residues' own layers to pool.
    first, last = _describe(search_model, _LAYERS), _describe(model, _POOLED_LAYERS)
    return [first] if first.digest == last.digest else [first, last]


def make_annotator(model: Bunch, name: PathLike, **options: Any) -> ESMAnnotator:
    """Return a stage's annotator, from the model of that name, which must have its weights."""
    name = model.name if name == "auto" else os.fspath(name)
    revision = model.revision if name == model.name and not os.path.isdir(name) else None
    options |= {"pooled_layers": model.pooled_layers, "revision": revision}
    try:
        annotator = ESMAnnotator(name, model.layers, **options).fit(["A"])
    except OSError as error:
        raise OSError(
            f"{str(error).rstrip('.')}. To use copies on disk, give their folders as --esm and "
            "--search-esm (in Python, model= and search_model=)."
        ) from error
    if not _is_copy(annotator.checkpoint_, model):
        raise ValueError(
            f"The library was trained on {model.name}, and {name} has other weights. "
            "Give a copy of that model, or fit a library with this one."
        )
    return annotator


def _is_copy(checkpoint: Any, model: Bunch) -> bool:
    if checkpoint.revision == model.revision:
        return True
    if model.digest:
        return weights_digest(checkpoint) == model.digest
    # A version 1 file knows a folder only by the digest of its files, and a name by its commit.
    if os.path.isabs(model.name):
        return files_digest(checkpoint) == model.revision
    return weights_digest(checkpoint) == weights_digest(find_checkpoint(model.name, model.revision))


def _describe(name: PathLike, pooled_layers: tuple[float, ...]) -> Bunch:
    found = find_checkpoint(os.path.abspath(name) if os.path.isdir(name) else str(name), None)
    identity = {"name": found.name, "revision": found.revision, "digest": weights_digest(found)}
    return Bunch(**identity, layers=_LAYERS, pooled_layers=pooled_layers)
