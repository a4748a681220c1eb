"""The saved file: a NumPy ``.npz`` of plain arrays, one of which is a JSON header."""

from __future__ import annotations

import json
import zipfile
from typing import Any

import numpy as np

from skfold.protein import LETTERS
from skfold.recognizer._library import LISTS, SUMMARY, Arrays, count_features
from skfold.utils import PathLike, replace_when_complete

FORMAT_VERSION = 1

# Each array's kind of number and its axes. Axes of one name have one length.
_PROTOTYPES = {
    "folds": "Uiufb folds",
    "groups": "U groups",
    "group_folds": "i groups",
    "summary_centres": "f letters width",
    "summary_axes": "f width axes",
    "summary_mean": "f summary",
    "summary_scale": "f summary",
    "hidden_weight": "f hidden summary",
    "hidden_bias": "f hidden",
    "output_weight": "f output hidden",
    "output_bias": "f output",
    "fold_prototypes": "f folds output",
    "group_weight": "f group_output summary",
    "group_bias": "f group_output",
    "group_prototypes": "f groups group_output",
    "segment_weight": "f segment width",
    "segment_bias": "f segment",
    "segment_prototypes": "f groups segment",
    "decoy": "f pooled",
    "confidence": "f features",  # the logistic coefficients, then the intercept
    "shares": "f shares",  # the most confidence, and the runners-up's sharpness and share
}
_TEMPLATES = {
    "residue_centres": "f letters width",
    "residue_axes": "f width projected",
    "fusion": "f fusion",  # the weight of each list, then the temperature
    "template_ids": "U templates",
    "template_groups": "i templates",
    "template_bounds": "i bounds",
    "template_letters": "u residues",
    "template_residues": "f residues projected",
    "template_vectors": "f templates vector",
}


def write(path: PathLike, header: dict[str, Any], arrays: Arrays) -> None:
    """Save, replacing any file at ``path`` only once the new one is whole."""
    text = json.dumps({"format": "skfold", "version": FORMAT_VERSION, **header})
    with replace_when_complete(path) as file:
        np.savez(file, header=np.array(text), **arrays)  # type: ignore[arg-type]


def read(path: PathLike) -> tuple[dict[str, Any], Arrays]:
    """Load and check a saved file. Nothing in it is unpickled."""
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                header = json.loads(archive["header"].item())
                is_later = header["format"] == "skfold" and header["version"] > FORMAT_VERSION
                if not is_later:
                    arrays = {name: archive[name] for name in archive if name != "header"}
                    _check(header, arrays)
        except Exception as error:  # Damage surfaces in zipfile, NumPy or JSON, as anything.
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            if isinstance(error, zipfile.BadZipFile):
                cause = "it is cut off, or fails its checksum"
            raise ValueError(f"{path} is damaged, or is no skfold library: {cause}.") from None
    if is_later:
        raise ValueError(
            f"{path} has format version {header['version']}, from a later skfold; this one "
            f"reads up to version {FORMAT_VERSION}. Upgrade skfold."
        )
    return header, arrays


def _check(header: dict[str, Any], arrays: Arrays) -> None:
    names = header["model"], header["revision"]
    if header["format"] != "skfold" or not all(isinstance(name, str) for name in names):
        raise ValueError("its header is wrong")
    has_templates = not arrays.keys().isdisjoint(_TEMPLATES)
    sizes = {"shares": 3, "fusion": len(LISTS) + 1, "features": count_features(has_templates) + 1}
    sizes["letters"] = len(LETTERS)
    for name, layout in (_PROTOTYPES | _TEMPLATES if has_templates else _PROTOTYPES).items():
        (kinds, *axes), array = layout.split(), arrays[name]
        expected = tuple(sizes.setdefault(*pair) for pair in zip(axes, array.shape, strict=False))
        if array.dtype.kind not in kinds or array.ndim != len(axes) or array.shape != expected:
            raise ValueError(f"{name} has the wrong type or shape")
    covaried = min(SUMMARY["n_covaried"], sizes["axes"])
    moments = SUMMARY["n_waves"] * sizes["axes"] + covaried * (covaried + 1) // 2
    derived = {"summary": sizes["pooled"] + moments}
    if has_templates:
        derived |= {"vector": sizes["pooled"] + sizes["output"], "bounds": sizes["templates"] + 1}
    if any(sizes[axis] != size for axis, size in derived.items()):
        raise ValueError("its arrays do not fit together")
    for name, axis in (("group_folds", "folds"), ("template_groups", "groups")):
        if name in arrays and set(arrays[name].tolist()) != set(range(sizes[axis])):
            raise ValueError(f"{name} does not match {axis}")
