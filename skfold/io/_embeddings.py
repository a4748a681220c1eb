"""Embeddings that another program made, joined to proteins and read when needed."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from skfold.io._array_files import Place, list_arrays, read_array, read_shape, reading, version
from skfold.io._fasta import read_fasta
from skfold.io._ids import IdIndex, refuse_repeats
from skfold.protein import OwnArray, Protein, Proteins, check_proteins, name_of
from skfold.utils import PathLike, some


def read_embeddings(
    path: PathLike, proteins: Proteins | PathLike, *, layers: int | Sequence[int] | None = None
) -> list[Protein]:
    """Give proteins the embeddings in a file, for each residue or for each protein.

    Only the shapes are read now. The values are read whenever they are needed, so the
    file may be larger than memory, and must stay as and where it is.

    Parameters
    ----------
    path : path-like
        An HDF5 or ``.npz`` file with an array for each id; a folder of ``.npy`` files,
        or of the ``.pt`` files of ESM's ``extract.py``, named after the ids; or one
        ``.npy`` matrix with a row for each protein, or each residue, in order.
    proteins : list of str or Protein, or path-like
        The proteins, or their FASTA file. Each must have an array; more may be there.
    layers : int or sequence of int, default=None
        The layers of ``extract.py`` to put side by side; by default all that it saved.

    Returns
    -------
    list of Protein
        Copies with an ``embedding`` or, from one vector a protein, only ``pooled``.

    Examples
    --------
    >>> import numpy as np
    >>> from skfold import Protein
    >>> from skfold.io import read_embeddings
    >>> np.savez("mine.npz", P69905=np.ones((3, 8)))
    >>> (protein,) = read_embeddings("mine.npz", [Protein("MVL", "sp|P69905|HBA_HUMAN")])
    >>> protein.embedding.shape
    (3, 8)
    """
    is_path = isinstance(proteins, str | os.PathLike)
    records = check_proteins(read_fasta(proteins) if is_path else proteins)  # type: ignore[arg-type]
    chosen = None if layers is None else tuple(np.ravel(layers).tolist())
    with reading(path):
        found = list_arrays(Path(path).expanduser().absolute(), chosen)
        places = _by_row(found, records) if isinstance(found, Place) else _by_id(found, records)
        if chosen is not None and any(place.kind != "pt" for place in places):
            raise ValueError("only the .pt files of extract.py have layers to choose")
    attached, first = [], None
    for protein, place in zip(records, places, strict=True):
        with reading(place.path):
            shape = _check_shape(read_shape(place), protein)
            first = first or shape
            if (len(shape), shape[-1]) != (len(first), first[-1]):
                raise ValueError(
                    f"{name_of(protein)} has shape {shape}, but {name_of(records[0])} has "
                    f"{first}: all must come from one model, and be pooled or not"
                )
        fields = {"embedding": None, "pooled": None}
        array = _InFile(shape, place, version(place.path), name_of(protein))
        attached.append(protein.replace(**fields | {_FIELDS[len(shape)][0]: array}))
    return attached


# By the number of axes: the field, and the type that Protein keeps it in.
_FIELDS = {1: ("pooled", "float32"), 2: ("embedding", "float16")}


@dataclass(frozen=True, slots=True, eq=False)
class _InFile(OwnArray):
    place: Place
    version: tuple[int, int]
    owner: str

    def load(self) -> np.ndarray:
        with reading(self.place.path), np.errstate(over="ignore"):
            if version(self.place.path) != self.version:
                raise ValueError("it has changed since read_embeddings: call that again")
            array = read_array(self.place).astype(_FIELDS[len(self.shape)][1])
            if not np.isfinite(array).all():
                raise ValueError(f"{self.owner} has NaN, or a value beyond {array.dtype}")
        array.flags.writeable = False
        return array.reshape(self.shape)


def _by_id(places: dict[str, Place], proteins: list[Protein]) -> list[Place]:
    if unnamed := [protein for protein in proteins if protein.id is None]:
        raise ValueError(f"{name_of(unnamed[0])} has no id to look up")
    ids, names = [str(p.id) for p in proteins], [name.split(" ")[0] for name in places]
    refuse_repeats(ids)
    refuse_repeats(names)
    rows = IdIndex(names).find(ids)
    if min(rows) < 0:
        # ProtT5's script writes an underscore for each dot and slash.
        rows = IdIndex(names, lambda name: re.sub(r"[./]", "_", name)).find(ids)
    if missing := [name for name, row in zip(ids, rows, strict=True) if row < 0]:
        raise ValueError(f"it has no array for {some(missing)}; it has {some(names) or 'none'}")
    listed = list(places.values())
    return [listed[row] for row in rows]


def _by_row(place: Place, proteins: list[Protein]) -> list[Place]:
    shape, bounds = read_shape(place), np.cumsum([0, *map(len, proteins)]).tolist()
    if len(shape) > 1 and shape[0] == len(proteins):
        return [place._replace(key=row) for row in range(len(proteins))]
    if len(shape) == 2 and shape[0] == bounds[-1]:
        return [place._replace(key=slice(*ends)) for ends in pairwise(bounds)]
    raise ValueError(
        f"its shape is {shape}, but it needs a row for each of the {len(proteins):,} "
        f"proteins, or for each of their {bounds[-1]:,} residues"
    )


def _check_shape(shape: tuple[int, ...], protein: Protein) -> tuple[int, ...]:
    shape = shape[1:] if len(shape) == 3 and shape[0] == 1 else shape  # A batch of one.
    if 0 in shape or shape[:-1] not in ((), (len(protein),)):
        raise ValueError(
            f"{name_of(protein)} has {len(protein):,} residues, but its array has shape {shape}. "
            "Give one vector, or one for each residue, untruncated and with no start or end token"
        )
    return shape
