"""A folder of MSAs and profiles, matched to proteins by id."""

from __future__ import annotations

import re
import unicodedata
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np

from skfold.io._ids import IdIndex
from skfold.io._msa import read_msa
from skfold.io._profile import CONSENSUS, read_profile
from skfold.protein import BACKGROUND, Protein, encode
from skfold.utils import PathLike, some, within

_MSA_ENDINGS = "a3m a2m afa fa fas fasta faa mfa msa sto sth stk stockholm aln clustal pir ali map"
_PROFILE_ENDINGS = "pssm ascii_pssm hhm hmm"
_FIELD_OF = dict.fromkeys(_MSA_ENDINGS.split(), "msa") | dict.fromkeys(
    _PROFILE_ENDINGS.split(), "profile"
)
_ENDINGS = re.compile(rf"(\.({'|'.join(_FIELD_OF)}|txt|gz|bz2|xz|zst))*$", re.IGNORECASE)


def _key(name: str) -> str:
    """Return a name without the letters that Windows bars from file names."""
    return re.sub(r'[<>:"/\\|?*]', "_", unicodedata.normalize("NFC", name))


def attach_files(proteins: list[Protein], folder: PathLike) -> list[Protein]:
    """Give each protein what the folder's files of its name hold."""
    files, stems = defaultdict(list), dict[str, str]()
    for path in sorted(Path(folder).iterdir()):
        stem = _ENDINGS.sub("", path.name, count=1)
        endings = [e for e in path.name[len(stem) :].lower().split(".") if e in _FIELD_OF]
        # A search that finds nothing leaves no file, or an empty one.
        if path.is_file() and path.stat().st_size:
            stem = stems.setdefault(_key(stem), stem)
            files[stem].append((_FIELD_OF[endings[-1]] if endings else "profile", path))
    ids, index = [protein.id or "?" for protein in proteins], IdIndex(files, _key)
    with within(folder):
        places = index.find(ids)
        missing = [name for name, place in zip(ids, places, strict=True) if place < 0]
        if len(missing) == len(ids):
            raise ValueError(f"no MSA or profile is named after {some(missing)}")
    if missing:
        warnings.warn(
            f"{folder}: {len(missing):,} of {len(ids):,} proteins have no MSA or profile, and "
            f"fall back to their sequence: {some(missing)}.",
            UserWarning,
            stacklevel=3,
        )
    attached = []
    for protein, place in zip(proteins, places, strict=True):
        found = files[index.names[place]] if place >= 0 else []
        if len(dict(found)) < len(found):
            names = some([path.name for _, path in found])
            raise ValueError(f"{folder}: {protein.id!r} has rival files: {names}.")
        for field, path in found:
            source = read_msa(path) if field == "msa" else read_profile(path)
            with within(path):
                _check_fit(protein, source)
            value = source.msa[1:] if field == "msa" else source.profile
            if field == "msa":
                value = (protein.sequence, *value)
            protein = protein.replace(**{field: value})
        attached.append(protein)
    return attached


def _check_fit(protein: Protein, source: Protein) -> None:
    problem = f"it does not fit the sequence of {protein.id!r}"
    if len(source) != len(protein):
        raise ValueError(f"{problem}: it has {len(source)} positions, not {len(protein)}")
    ours, theirs = encode(protein.sequence), encode(source.sequence)
    known = np.flatnonzero((ours < 20) & (theirs < 20))
    if source.description == CONSENSUS:
        # The profile does not hold its query, so ask only that it favours this sequence.
        odds = source.profile[known, ours[known]] / BACKGROUND[ours[known]]
        if np.log(np.maximum(odds, 1e-3)).sum() < 0:
            raise ValueError(f"{problem}, which scores below chance against it")
    elif len(wrong := known[ours[known] != theirs[known]]):
        at = wrong[0]
        raise ValueError(
            f"{problem}: position {at + 1} is {source.sequence[at]}, not {protein.sequence[at]}"
        )
