"""Tables of search hits."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from skfold.io._hhr import Hit, parse_hhr
from skfold.io._table import find_column, find_delimiter, split_rows
from skfold.io._text import Line, check_name, read_lines
from skfold.utils import PathLike, within

_NAMES = (
    "query qseqid queryid qacc qaccver queryacc queryaccver",
    "target sseqid subjectid subject sacc saccver subjectacc subjectaccver",
    "evalue",
    "bitscore bits score",
)
_STANDARD = "query target pident length mismatch gapopen qstart qend sstart send evalue bits"


def read_hits(
    path: PathLike | Iterable[PathLike], *, columns: str | Sequence[str] | None = None
) -> np.recarray:
    """Read the hits of BLAST, MMseqs2, Foldseek or HH-suite.

    Parameters
    ----------
    path : path-like, or list of them
        Tables (BLAST's ``-outfmt`` 6, 7 or 10, or ``.m8``) or ``.hhr`` files, plain or
        gzipped, or a folder of them.
    columns : str or sequence of str, default=None
        The names of a table's columns, as given to ``-outfmt`` or ``--format-output``.
        Needed only if it has no header and does not start with the standard twelve.

    Returns
    -------
    numpy.recarray
        One row a hit, with the fields ``query``, ``target``, ``evalue`` and ``score``
        (the bit score, or HH-suite's score).

    Examples
    --------
    >>> from pathlib import Path
    >>> from skfold.io import read_hits
    >>> _ = Path("hits.tsv").write_text("q1\\tt7\\t1e-09\\t52.4\\n")
    >>> read_hits("hits.tsv", columns="query,target,evalue,bits").tolist()
    [('q1', 't7', 1e-09, 52.4)]
    """
    paths: Sequence[PathLike]
    if not isinstance(path, str | os.PathLike):
        paths = list(path)
    elif os.path.isdir(path):
        paths = sorted(Path(path).glob("[!.]*"))
    else:
        paths = [path]
    if not paths:
        raise ValueError(f"{path}: there is no file to read.")
    if isinstance(columns, str):
        columns = re.split(r"[,\s]+", columns.strip())
    hits: list[Hit] = []
    for file in paths:
        with within(file):
            lines = read_lines(file)
            head = list(islice(lines, 200))
            if any(text.upper().startswith("MATCH_COLUMNS") for _, text in head[:2]):
                hits += parse_hhr(chain(head, lines))
            else:
                hits += _parse_table(chain(head, lines), find_delimiter(head), columns)
    text = f"U{max((len(name) for hit in hits for name in hit[:2]), default=1)}"
    fields = [("query", text), ("target", text), ("evalue", "f8"), ("score", "f8")]
    return np.array(hits, dtype=fields).view(np.recarray)


def _locate(names: Sequence[str]) -> list[int] | None:
    """Return the columns of query, target, E-value and score, if all are named."""
    found = [find_column(list(names), choices) for choices in _NAMES]
    return None if None in found else [column or 0 for column in found]


def _looks_standard(cells: list[str]) -> bool:
    counts = all(cell.removesuffix(".0").isdigit() for cell in cells[3:10])
    # In a wider table, a whole number in the E-value's place is more likely a length.
    return counts and not (len(cells) > 12 and cells[10].lstrip("0").isdigit())


def _read_hit(cells: list[str], width: int, places: list[int], is_standard: bool) -> Hit:
    if len(cells) != width:
        raise ValueError(
            f"it has {len(cells)} columns, not {width}: it is cut off, or columns= is wrong"
        )
    if is_standard and not _looks_standard(cells):
        raise ValueError("these are not the standard columns: pass columns=")
    query, target, *numbers = (check_name(cells[i]) for i in places)
    evalue, score = map(float, numbers)
    if not (math.isfinite(evalue + score) and evalue >= 0):
        raise ValueError(f"{evalue} and {score} are no E-value and score")
    return query, target, evalue, score


def _parse_table(
    lines: Iterable[Line], delimiter: str, names: Sequence[str] | None
) -> Iterator[Hit]:
    is_standard = names is None
    names = _STANDARD.split() if names is None else names
    if not (places := _locate(names)):
        raise ValueError("columns must name the query, target, E-value and score")
    width = 0  # of the rows, once one has been read
    promised, is_report = 0, False  # by BLAST's comments
    titles: list[Line] = []
    for number, cells in split_rows(lines, delimiter):
        line = delimiter.join(cells)
        if fields := re.match(r"#\s*Fields:(.*)", line, re.IGNORECASE):
            names, is_standard, width = fields[1].split(","), False, 0
            if not (places := _locate(names)):
                raise ValueError(f"line {number}: the fields lack an id or a score")
        elif count := re.match(r"#\s*(\d{1,9}) hits found", line, re.IGNORECASE):
            promised, is_report = promised + int(count[1]), True
        elif line[0] == "#" or line == "Search has CONVERGED!":
            continue
        elif not width and (named := _locate(cells)):
            names, places, is_standard, titles = cells, named, False, []
        elif not width and len(cells) < len(names) and len(titles) < 10:
            titles.append((number, line))
        elif cells != names:
            # Only a line without the table's delimiter can be the title of bare rows.
            if titles := [title for title in titles if delimiter in title[1]]:
                break
            width = width or len(cells if is_standard else names)
            with within(f"line {number}"):
                yield _read_hit(cells, width, places, is_standard)
            promised -= 1
    if titles:
        raise ValueError(
            f"line {titles[0][0]}, {titles[0][1][:30]!r}, is no hit of {len(names)} "
            "columns; for a table of other columns, pass columns="
        )
    if promised > 0:
        raise ValueError(f"line {number}: the file is cut off {promised} hits early")
    if is_standard and not (width or is_report):
        raise ValueError("the file holds no table of hits")
