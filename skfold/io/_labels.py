"""Tables of labels."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.utils import Bunch

from skfold.io._label_columns import LEVELS, Columns, choose_columns
from skfold.io._table import find_delimiter, split_rows
from skfold.io._text import Line, check_name, read_lines
from skfold.utils import PathLike, check_choice, some, within

SCOP_FAMILY = r"[a-lA-L](?:\.\d+){3}"

Entry = tuple[str, str, str]  # id, label, and group or ""

_SCOP_LINE = re.compile(rf"(\S+)\s+\w{{4}}\s+\S+\s+({SCOP_FAMILY})\s+\d+\s+\S*=\d+", re.IGNORECASE)
_CATH_LINE = re.compile(r"(\S+)\s+((?:\d+\s+){5})(?:\d+\s+){5}[\d.]+")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")


def cut_family(name: str, family: str, level: str) -> Entry:
    """Return the label at a level, and the group below it, of a SCOP or CATH family."""
    # Below the family, each domain is a group of its own.
    path = [*family.lower().split("."), name]
    depth = len(path) - 3 + LEVELS.index(level)
    return name, ".".join(path[:depth]), ".".join(path[: depth + 1])


def refuse_repeats(ids: Sequence[str | None]) -> None:
    """Raise if an id occurs twice."""
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        raise ValueError(f"these ids are repeated: {some(repeated)}")


def read_labels(
    path: PathLike,
    *,
    level: str = "fold",
    id_column: str | int | None = None,
    label_column: str | int | None = None,
    group_column: str | int | None = None,
) -> Bunch:
    """Read SCOPe's ``dir.cla``, a CATH domain list, or a CSV or TSV of labels.

    A table has the columns id, label and optionally group: in that order, or in any
    under a header. Labels stay text, except that SCOP families such as ``a.1.1.2``
    are cut at ``level`` in a table without groups.

    Parameters
    ----------
    path : path-like
        The file, plain or gzipped.
    level : {"fold", "superfamily", "family"}, default="fold"
        Where to cut SCOP's labels, or which column of a table to take. For CATH they are
        the topology, the homologous superfamily and the 35% cluster.
    id_column, label_column, group_column : str or int, default=None
        A table's columns, by their names in its header or their numbers from 1, where
        they cannot be guessed. ``group_column="none"`` reads no groups.

    Returns
    -------
    sklearn.utils.Bunch
        ``ids``, their labels in ``target``, and the level below in ``groups`` (None if
        the table has none).

    Examples
    --------
    >>> from pathlib import Path
    >>> from skfold.io import read_labels
    >>> _ = Path("labels.csv").write_text("My folds\\nID;Label\\np1;1.10\\np2;1.1\\n")
    >>> read_labels("labels.csv").target
    array(['1.10', '1.1'], dtype='<U4')
    """
    check_choice("level", level, LEVELS)
    with within(path):
        lines = list(read_lines(path))
        data = [(number, text.strip()) for number, text in lines if text[0] != "#"]
        for pattern in (_SCOP_LINE, _CATH_LINE):
            if any(pattern.fullmatch(text) for _, text in data[:5]):
                entries = list(_read_classification(data, pattern, level))
                break
        else:
            entries = _read_table(lines, level, (id_column, label_column, group_column))
        if not entries:
            raise ValueError("found no row with an id and a label")
        ids, target, groups = zip(*dict.fromkeys(entries), strict=True)
        refuse_repeats(ids)
        _refuse_spellings(target, "labels")
        _refuse_spellings(groups, "groups")
        if any(groups) and not all(groups):
            lacking = [name for name, _, group in entries if not group]
            raise ValueError(f"other rows have a group, but not {some(lacking)}")
    return Bunch(
        ids=np.array(ids), target=np.array(target), groups=np.array(groups) if groups[0] else None
    )


def _read_classification(
    lines: list[Line], pattern: re.Pattern[str], level: str
) -> Iterator[Entry]:
    for number, text in lines:
        if not (found := pattern.fullmatch(text)):
            raise ValueError(f"line {number} is cut off or damaged: {text[:40]!r}")
        yield cut_family(check_name(found[1]), ".".join(found[2].split()), level)


def _read_table(lines: list[Line], level: str, asked: Sequence[str | int | None]) -> list[Entry]:
    if lines[0][1][0] == ">":
        raise ValueError(f"line {lines[0][0]}: this is FASTA, not a table of labels")
    rows = list(split_rows(lines, find_delimiter(lines[:200])))
    columns, entries = choose_columns(rows, level, asked), []
    is_sccs = columns.names[columns.label].lower() == "sccs"
    for number, cells in rows[columns.start :]:
        if not cells[0].startswith("#"):
            with within(f"line {number}"):
                entries.append(_read_row(cells, columns))
                if is_sccs and not re.fullmatch(SCOP_FAMILY, label := entries[-1][1]):
                    raise ValueError(f"{label!r} is no SCOP family, such as a.1.1.2")
    # A table with groups of its own has levels of its own.
    if is_sccs or all(re.fullmatch(SCOP_FAMILY, e[1]) and not e[2] for e in entries):
        return [cut_family(name, label, level) for name, label, _ in entries]
    if level != "fold" and not columns.is_named(level):
        raise ValueError(
            f"level {level!r} needs a column of that name, or SCOP families such as a.1.1.2"
        )
    return entries


def _read_row(cells: list[str], columns: Columns) -> Entry:
    if len(cells) > len(columns.names):
        raise ValueError(
            f"it has {len(cells)} cells, not {len(columns.names)}: quote a cell that holds "
            "the delimiter, and name the columns id, label and group in a header"
        )
    cells = cells + [""] * len(columns.names)
    places = columns.id, columns.label, columns.group
    name, label, group = ("" if i is None else check_name(cells[i]) for i in places)
    if _SPREADSHEET_ERROR.fullmatch(label) or _SPREADSHEET_ERROR.fullmatch(group):
        raise ValueError(f"{name!r} has a spreadsheet's error in place of a label")
    if not (name and label):
        raise ValueError(f"{name or label!r} lacks its {'label' if name else 'id'}")
    return name, label, group


def _refuse_spellings(names: Sequence[str], kind: str) -> None:
    """Raise if two names may be one: a label would be split, and a group would leak."""
    seen: dict[str, str] = {}
    for name in dict.fromkeys(names):
        if (other := seen.setdefault("".join(name.casefold().split()), name)) != name:
            raise ValueError(
                f"the {kind} {other!r} and {name!r} differ only in letter case or spaces: "
                "spell them alike, or rename one"
            )
