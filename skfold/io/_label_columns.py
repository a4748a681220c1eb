"""Finding the id, label and group among the columns of a table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from skfold.io._table import Row, find_column
from skfold.utils import some

LEVELS = ("fold", "superfamily", "family")

_IDS = "id seqid sequenceid proteinid domainid sid identifier accession domain protein name query"
_NAMES = {
    level: f"{level} {level}id {level}label {level}name {level}type scop{level} scope{level}"
    for level in LEVELS
}
# The first that is there wins.
_LABELS = f"label labels {_NAMES['fold']} sccs target topology class"
_STAND_INS = f"{_NAMES['superfamily']} {_NAMES['family']}"
_MAX_TITLE_ROWS = 20


class Columns(NamedTuple):
    """Where a table's data are."""

    start: int  # the first row of data
    names: list[str]
    id: int
    label: int
    group: int | None

    def is_named(self, level: str) -> bool:
        """Tell whether the label's column is named after a level."""
        return find_column([self.names[self.label]], _NAMES[level]) == 0


def choose_columns(rows: list[Row], level: str, asked: Sequence[str | int | None]) -> Columns:
    """Take the id, label and group columns that the user named, and guess the others."""
    try:
        columns = find_columns(rows, level)
    except ValueError:
        if asked[1] is None:
            raise
        columns = Columns(1, rows[0][1], 0, 1, None)
    for field, wish in zip(("id", "label", "group"), asked, strict=True):
        if wish is not None:
            place = int(wish) - 1 if str(wish).isdigit() else None
            if wish in columns.names:
                place = columns.names.index(str(wish))
            if place is None and (field, wish) != ("group", "none"):
                raise ValueError(f"{field}_column= (--{field}-column): no column is {wish!r}")
            columns = columns._replace(**{field: place})  # type: ignore[arg-type]
    return columns


def find_columns(rows: list[Row], level: str) -> Columns:
    """Go by the header or, if there is none, by position."""
    table = [cells for _, cells in rows]
    # The default level is no wish, so any other may stand in.
    wanted = f"{_LABELS} {_STAND_INS}"
    wanted = wanted if level == "fold" else f"{_NAMES[level]} sccs {wanted}"
    for place, cells in enumerate(table[:_MAX_TITLE_ROWS]):
        name, label = find_column(cells, _IDS), find_column(cells, wanted)
        if label is not None and (name is not None or _can_be_header(table, place, label)):
            return _with_group(Columns(place + 1, cells, name or 0, label, None), level)
    # Above the first row of two cells, all is title.
    start = next((i for i, cells in enumerate(table) if len(cells) > 1), len(table))
    if (unknown := _find_unknown_header(table, start)) is not None:
        header, start = table[unknown], unknown + 1
        if len(header) > 2 or find_column(header[1:], f"{_IDS} group groups") is not None:
            raise ValueError(f"the header {some(header)} has no column named 'label'")
    return Columns(start, ["id", "label", "group"], 0, 1, 2)


def _can_be_header(table: list[list[str]], place: int, label: int) -> bool:
    """Tell a header from a protein whose label happens to be ``target`` or ``class``."""
    is_first = all(len(row) < len(table[place]) for row in table[:place])
    return label > 0 and is_first and _is_unique(table, place, label)


def _find_unknown_header(table: list[list[str]], start: int) -> int | None:
    """Return the place of a row that names the ids, or has only words above numbered ids."""
    for place, cells in enumerate(table[:_MAX_TITLE_ROWS]):
        if len(cells) > 1 and find_column(cells, _IDS) is not None and _is_unique(table, place, 1):
            return place
    if len(table) < start + 3 or re.search(r"[\d#]", "".join(table[start])):
        return None
    numbered = all(re.search(r"[\d#]", cells[0]) for cells in table[start + 1 :])
    return start if numbered and _is_unique(table, start, 1) else None


def _is_unique(table: list[list[str]], place: int, column: int) -> bool:
    cell = table[place][column]
    return all(row[column : column + 1] != [cell] for row in table[place + 1 :])


def _with_group(columns: Columns, level: str) -> Columns:
    names, label = columns.names, columns.label
    if level == "fold" and find_column([names[label]], _STAND_INS) == 0:
        for name in names:
            if name != names[label] and re.search("fold|label|class", name.lower()):
                raise ValueError(
                    f"the labels may be {name!r} or {names[label]!r}: name their column 'label'"
                )
    own = next((i for i, name in enumerate(LEVELS) if columns.is_named(name)), 0)
    below = " ".join(_NAMES[name] for name in LEVELS[own + 1 :])
    return columns._replace(group=find_column(names, f"group groups {below}", label))
