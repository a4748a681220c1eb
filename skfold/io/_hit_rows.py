"""The tabular output of BLAST, MMseqs2 and Foldseek, parsed by NumPy a block at a time."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from skfold.io._table import find_column, find_delimiter, split_rows
from skfold.io._text import Line, check_name
from skfold.utils import within

# Ids are shared objects: as fixed-width text, one long id would widen every row.
HIT = np.dtype([("query", object), ("target", object), ("evalue", float), ("score", float)])

_NAMES = {
    "query": "query qseqid queryid qacc qaccver queryacc queryaccver",
    "target": "target sseqid subjectid subject sacc saccver subjectacc subjectaccver",
    "evalue": "evalue",
    "score": "bitscore bits score",
}
_STANDARD = "query target pident length mismatch gapopen qstart qend sstart send evalue bits"
_FIELDS = re.compile(r"#\s*Fields:(.*)", re.IGNORECASE)
_COUNT = re.compile(r"#\s*(\d{1,9}) hits found", re.IGNORECASE)
_CONVERGED = "Search has CONVERGED!"
_ADVICE = "name them with read_hits(..., columns=)"


class Names(dict[str, str]):
    """One checked copy of each id."""

    def __missing__(self, name: str) -> str:
        if not (clean := check_name(name.strip())):
            raise ValueError("an id is empty")
        self[name] = clean
        return clean


class _Layout(NamedTuple):
    start: int  # the line of the first row
    delimiter: str
    header: str
    dtype: np.dtype
    is_assumed: bool  # to be the standard twelve


def parse_table(
    head: list[Line],
    blocks: Iterable[tuple[int, str]],
    columns: str | Sequence[str] | None,
    names: Names,
) -> Iterator[np.ndarray]:
    """Yield the hits of each block of a file, whose first lines are also in ``head``."""
    wanted, delimiter = _read_columns(columns)
    layout, fields = None, set[str]()
    promised, last = 0, 0  # by BLAST's comments
    for first, block in blocks:
        lines = block.split("\n")
        last = first + len(lines) - 1 - (not lines[-1])
        if "#" in block:
            promised += sum(map(int, _COUNT.findall(block)))
            fields |= {found.strip(" \t,") for found in _FIELDS.findall(block)}
            if len(fields) > 1:
                raise ValueError("its '# Fields' lines differ: keep each layout in its own file")
        if layout is None:  # Many queries may find nothing before one does.
            numbered = [(n, text.rstrip()) for n, text in enumerate(lines, first) if text.strip()]
            if not (layout := _find_layout(numbered, wanted, delimiter, fields)):
                continue
            lines[: layout.start - first] = [""] * (layout.start - first)
        padding, skipped = layout.delimiter + " \t", ("", layout.header, _CONVERGED)
        rows = [r for text in lines if (r := text.rstrip(padding)) not in skipped and r[0] != "#"]
        if not rows:
            continue
        try:
            table, hits = _parse_rows(rows, layout, names)
        except ValueError:
            faults = (line for line in enumerate(lines, first) if line[1].strip()[:1] != "#")
            for number, text in faults:
                if (row := text.rstrip(padding)) not in skipped:
                    with within(f"line {number}"):
                        _parse_rows([row], layout, names)
            raise
        if layout.is_assumed and first <= layout.start and not _looks_standard(table):
            raise ValueError(f"line {layout.start}: these are not the standard columns: {_ADVICE}")
        promised -= len(hits)
        yield hits
    if promised > 0:
        raise ValueError(f"line {last}: the file is cut off {promised} hits early")
    if not (layout or wanted or any(_COUNT.match(text) for _, text in head)):
        raise ValueError("the file holds no table of hits")


def _read_columns(columns: str | Sequence[str] | None) -> tuple[list[str], str]:
    """Return the names, and any delimiter, in what a user gave to the search tool."""
    if columns is None:
        return [], ""
    text = columns if isinstance(columns, str) else " ".join(c.replace(" ", "") for c in columns)
    given = re.fullmatch(r"\s*(?:(?:6|7|10)\b\s*)?(?:delim=(\S))?(.*)", text, re.DOTALL)
    assert given is not None
    words = given[2].replace(",", " ").split() or ["std"]
    names = " ".join(_STANDARD if word == "std" else word for word in words).split()
    # BLAST writes a column once, however often it is asked for.
    names = list(dict.fromkeys(names)) if "std" in words else names
    if not _locate(names):
        raise ValueError("columns must name the query, target, E-value and score")
    return names, given[1] or ""


def _locate(names: list[str]) -> dict[int, str]:
    """Return the places of the query, target, E-value and score, if all are named."""
    found = {find_column(names, choices): field for field, choices in _NAMES.items()}
    places = {place: field for place, field in found.items() if place is not None}
    return places if len(places) == len(_NAMES) else {}


def _find_layout(
    lines: list[Line], names: list[str], delimiter: str, fields: set[str]
) -> _Layout | None:
    """Read the lines above the first hit: comments, a title and a header."""
    names = next(iter(fields)).split(",") if fields else names
    if fields and not _locate(names):
        raise ValueError("its '# Fields' line lacks an id, the E-value or the score")
    top = [line for line in lines if line[1][0] != "#" and line[1] != _CONVERGED][:200]
    delimiter = delimiter or find_delimiter(top)
    header, titles, texts = "", list[Line](), dict(top)
    for number, cells in split_rows(top, delimiter):
        if _locate(cells):
            names, header, titles = cells, texts[number].rstrip(delimiter + " \t"), []
        elif len(cells) < (len(names) or 12) and len(titles) < 10 and not header:
            titles.append((number, delimiter.join(cells)))
        else:
            # Only a line without the table's delimiter can be the title of bare rows.
            titles = [title for title in titles if delimiter in title[1]]
            break
    else:
        number = top[-1][0] + 1 if top else 0
    if titles:
        raise ValueError(
            f"line {titles[0][0]}, {titles[0][1][:30]!r}, is no hit of {len(names) or 12} "
            f"columns; if the table has others, {_ADVICE}"
        )
    if not top:
        return None
    types = [(f"c{i}", "U1") for i in range(len(names) or max(len(cells), 12))]
    if not names:
        types[2:10] = [(name, "f8") for name in _STANDARD.split()[2:10]]
    for place, field in _locate(names or _STANDARD.split()).items():
        types[place] = field, HIT[field].str
    return _Layout(number, delimiter, header, np.dtype(types), not names)


def _parse_rows(rows: list[str], layout: _Layout, names: Names) -> tuple[np.ndarray, np.ndarray]:
    """Return all the columns of some rows, and their hits."""
    delimiter = None if layout.delimiter == " " else layout.delimiter
    try:
        table = np.loadtxt(rows, layout.dtype, None, delimiter, quotechar='"', ndmin=1)
    except ValueError as error:
        cause = re.split(" (?:at|to) (?:row|float)", str(error))[0]
        cause = cause.replace("the dtype passed requires", "expected").replace("string", "the cell")
        raise ValueError(
            f"{cause}: the row is cut off or damaged, or the columns are others: {_ADVICE}"
        ) from None
    if len(table) != len(rows):
        raise ValueError("a quote is not closed")
    hits = np.empty(len(table), HIT)
    for side in ("query", "target"):
        hits[side] = np.fromiter(map(names.__getitem__, table[side]), object, len(table))
    hits["evalue"], hits["score"] = evalue, score = table["evalue"], table["score"]
    if not (np.isfinite(evalue) & np.isfinite(score) & (evalue >= 0)).all():
        raise ValueError(f"{evalue[0]} and {score[0]} are no E-value and score")
    return table, hits


def _looks_standard(table: np.ndarray) -> bool:
    """Tell whether the numbers can be BLAST's twelve, and not lengths or shares among them."""
    counts = np.array([table[name] for name in _STANDARD.split()[3:10]])
    length, mismatches, gaps, start, end = counts[:5]
    evalue, score = table["evalue"], table["score"]
    if not np.isfinite(counts).all() or (counts % 1).any() or (table["pident"] > 100).any():
        return False
    # A translated query spans three letters a column.
    is_alignment = (mismatches + gaps <= length) & (abs(end - start) <= 3 * length)
    return bool(
        (is_alignment.all() or (evalue % 1).any() or not evalue.any())
        # Where every hit is chance, every score is low, but none is an E-value.
        and (evalue.min() <= 10 or ((score > 5) & (score < 60)).all())
        and (score.max() > 1 or evalue.min() < 0.01)
    )
