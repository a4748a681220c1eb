"""Tables of labels."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.utils import Bunch

from skfold._storage import PathLike
from skfold._validation import check_choice
from skfold.io._table import Row, find_column, find_delimiter, split_rows
from skfold.io._text import Line, check_name, read_lines, some, within

LEVELS = ("fold", "superfamily", "family")
SCOP_FAMILY = r"[a-lA-L](?:\.\d+){3}"

Entry = tuple[str, str, str]  # id, label, and group or ""

_SCOP_LINE = re.compile(rf"(\S+)\s+\w{{4}}\s+\S+\s+({SCOP_FAMILY})\s+\d+\s+\S*=\d+", re.IGNORECASE)
_CATH_LINE = re.compile(r"(\S+)\s+((?:\d+\s+){5})(?:\d+\s+){5}[\d.]+")
_IDS = "id seqid sequenceid proteinid domainid sid identifier accession domain protein name query"
_COLUMNS = {level: f"{level} {level}id {level}label scop{level} scope{level}" for level in LEVELS}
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


def read_labels(path: PathLike, *, level: str = "fold") -> Bunch:
    """Read SCOPe's ``dir.cla``, a CATH domain list, or a CSV or TSV of labels.

    A table has the columns id, label and optionally group: in that order, or in any
    under a header. Labels stay text. A column named ``sccs`` holds SCOP families.

    Parameters
    ----------
    path : path-like
        The file, plain or gzipped.
    level : {"fold", "superfamily", "family"}, default="fold"
        Where to cut SCOP's labels. For CATH they are the topology, the homologous
        superfamily and the 35% cluster.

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
            entries = list(_read_table(lines, level))
        if not entries:
            raise ValueError("found no row with an id and a label")
        ids, target, groups = zip(*entries, strict=True)
        refuse_repeats(ids)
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


def _find_header(rows: list[Row], level: str) -> tuple[int, list[int | None]] | None:
    """Return the header's place, and the columns of id, label and group."""
    # The first that is there wins. The default level is no wish, so any other may stand in.
    others = " ".join(_COLUMNS.values())
    labels = f"label labels {_COLUMNS[level]} sccs target topology {others} class"
    for place, (_, cells) in enumerate(rows[:20]):
        name, label = find_column(cells, _IDS), find_column(cells, labels)
        if label is not None and (name is not None or label > 0):
            named = [key for key in LEVELS if find_column([cells[label]], _COLUMNS[key]) == 0]
            if level != "fold" and named not in ([], [level]):
                raise ValueError(f"the header has no column for level {level!r}")
            below = _COLUMNS["family" if named == ["superfamily"] else "superfamily"]
            return place, [name or 0, label, find_column(cells, f"group groups {below}", label)]
        if len(cells) > 1 and find_column(cells, "id group") is not None:
            raise ValueError(f"the header {some(cells)} has no column named 'label'")
    return None


def _read_table(lines: list[Line], level: str) -> Iterator[Entry]:
    if lines[0][1][0] == ">":
        raise ValueError(f"line {lines[0][0]}: this is FASTA, not a table of labels")
    rows = list(split_rows(lines, find_delimiter(lines[:200])))
    if header := _find_header(rows, level):
        place, columns = header
        names, rows = rows[place][1], rows[place + 1 :]
    else:
        names, columns = ["id", "label", "group"], [0, 1, 2]
        # Above the first row of two cells, all is title.
        rows = rows[next((i for i, row in enumerate(rows) if len(row[1]) > 1), len(rows)) :]
    for number, cells in rows:
        if cells[0].startswith("#"):
            continue
        with within(f"line {number}"):
            if len(cells) > len(names):
                raise ValueError(
                    f"it has {len(cells)} cells, not {len(names)}: quote a cell that holds "
                    "the delimiter, and name the columns id, label and group in a header"
                )
            cells = cells + [""] * len(names)
            name, label, group = ("" if i is None else check_name(cells[i]) for i in columns)
            if _SPREADSHEET_ERROR.fullmatch(label) or _SPREADSHEET_ERROR.fullmatch(group):
                raise ValueError(f"{name!r} has a spreadsheet's error in place of a label")
            if not (name and label):
                raise ValueError(f"{name or label!r} lacks its {'label' if name else 'id'}")
            if names[columns[1] or 0].lower() != "sccs":
                yield name, label, group
            elif re.fullmatch(SCOP_FAMILY, label):
                yield cut_family(name, label, level)
            else:
                raise ValueError(f"{label!r} is no SCOP family, such as a.1.1.2")
