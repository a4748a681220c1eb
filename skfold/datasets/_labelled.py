"""A user's own labelled proteins."""

from __future__ import annotations

import re
import warnings
from collections import Counter

from sklearn.utils import Bunch

from skfold.datasets._bunch import make_bunch, make_scop_bunch
from skfold.io import LEVELS, SCOP_FAMILY, read_fasta, read_labels, refuse_repeats
from skfold.utils import PathLike, check_choice, some, within

_IN_HEADER = re.compile(rf"(?<![A-Za-z\d.]){SCOP_FAMILY}(?![A-Za-z\d]|\.\d)")


def load_labelled(
    fasta: PathLike,
    labels: PathLike | None = None,
    *,
    level: str = "fold",
    profiles: PathLike | None = None,
    id_column: str | int | None = None,
    label_column: str | int | None = None,
    group_column: str | int | None = None,
) -> Bunch:
    """Load proteins with their labels, from the FASTA headers or from a table.

    Parameters
    ----------
    fasta : path-like
        The proteins. Without ``labels``, each header holds a SCOP family, as in
        ``>d1dlwa_ a.1.1.1``.
    labels : path-like, default=None
        A file for ``skfold.io.read_labels``. It must have every protein's id, and may
        have more.
    level : {"fold", "superfamily", "family"}, default="fold"
        Where to cut SCOP and CATH labels.
    profiles : path-like, default=None
        A folder of MSAs or profiles, named after the ids.
    id_column, label_column, group_column : str or int, default=None
        A table's columns, by their names in its header or their numbers from 1, where
        they cannot be guessed. ``group_column="none"`` reads no groups.

    Returns
    -------
    sklearn.utils.Bunch
        ``data`` holds the proteins, ``target`` their labels, and ``groups`` the level
        below (None if the table has none). Labels from headers also give ``families``.

    Examples
    --------
    >>> from pathlib import Path
    >>> from skfold.datasets import load_labelled
    >>> _ = Path("mine.fasta").write_text(">p1 a.1.1.2\\nMKV\\n>p2 b.40.4.1\\nGGS\\n")
    >>> data = load_labelled("mine.fasta")
    >>> data.target.tolist(), data.groups.tolist()
    (['a.1', 'b.40'], ['a.1.1', 'b.40.4'])
    """
    check_choice("level", level, LEVELS)
    columns = {"id_column": id_column, "label_column": label_column, "group_column": group_column}
    table = None if labels is None else read_labels(labels, level=level, **columns)
    proteins = read_fasta(fasta, profiles=profiles)
    ids = [protein.id for protein in proteins]
    with within(fasta):
        refuse_repeats(ids)
        if table is None:
            found = [set(_IN_HEADER.findall(f"{p.id} {p.description}".lower())) for p in proteins]
            if missing := [name for name, hit in zip(ids, found, strict=True) if len(hit) != 1]:
                raise ValueError(
                    f"there is no single SCOP family, such as a.1.1.2, in the header of "
                    f"{some(missing)}; give a table of labels"
                )
            return make_scop_bunch(proteins, [hit.pop() for hit in found], level)
        row_of = {name: row for row, name in enumerate(table.ids.tolist())}
        if missing := [name for name in ids if name not in row_of]:
            raise ValueError(f"these ids are missing from {labels}: {some(missing)}")
    rows = [row_of[name] for name in ids]
    target = table.target[rows].tolist()
    groups = None if table.groups is None else table.groups[rows].tolist()
    if groups is not None:
        _warn_of_shared_groups(target, groups)
    return make_bunch(proteins, target, groups)


def _warn_of_shared_groups(target: list[str], groups: list[str]) -> None:
    n_labels = Counter(group for _, group in dict.fromkeys(zip(target, groups, strict=True)))
    if shared := [group for group, count in n_labels.items() if count > 1]:
        warnings.warn(
            f"These groups occur under several labels, and a split keeps each together: "
            f"{some(shared)}. If they are numbered within each label, give them distinct names.",
            UserWarning,
            stacklevel=3,
        )
