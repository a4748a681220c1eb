"""A folder of MSAs and profiles, matched to proteins by id."""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from skfold.io._msa import read_msa
from skfold.io._profile import CONSENSUS, read_profile
from skfold.protein import BACKGROUND, Protein, encode
from skfold.utils import PathLike, some, within

_MSA_ENDINGS = "a3m a2m afa fa fas fasta faa mfa msa sto sth stk stockholm aln clustal pir ali map"
_PROFILE_ENDINGS = "pssm ascii_pssm hhm hmm"
_FIELD_OF = dict.fromkeys(_MSA_ENDINGS.split(), "msa") | dict.fromkeys(
    _PROFILE_ENDINGS.split(), "profile"
)
_ENDINGS = re.compile(rf"(\.({'|'.join(_FIELD_OF)}|txt|gz))*$", re.IGNORECASE)


def _key(name: str) -> str:
    """Return a name without the letters that Windows bars from file names."""
    return re.sub(r'[<>:"/\\|?*]', "_", name)


def attach_files(proteins: list[Protein], folder: PathLike) -> list[Protein]:
    """Give each protein what the folder's files of its name hold."""
    files = defaultdict(list)
    for path in sorted(Path(folder).iterdir()):
        stem = _ENDINGS.sub("", path.name, count=1)
        endings = [e for e in path.name[len(stem) :].lower().split(".") if e in _FIELD_OF]
        if path.is_file():
            files[_key(stem)].append((_FIELD_OF[endings[-1]] if endings else "profile", path))
    if missing := [p.id for p in proteins if _key(p.id or "") not in files]:
        raise ValueError(f"{folder}: no MSA or profile is named after {some(missing)}.")
    attached = []
    for protein in proteins:
        found = files[_key(protein.id or "")]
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
        # An HMM does not hold its query, so ask only that it favours this sequence.
        odds = source.profile[known, ours[known]] / BACKGROUND[ours[known]]
        if np.log(np.maximum(odds, 1e-3)).sum() < 0:
            raise ValueError(f"{problem}, which scores below chance against it")
    elif len(wrong := known[ours[known] != theirs[known]]):
        at = wrong[0]
        raise ValueError(
            f"{problem}: position {at + 1} is {source.sequence[at]}, not {protein.sequence[at]}"
        )
