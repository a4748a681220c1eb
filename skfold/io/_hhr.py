"""The result files of HHsearch and HHblits.

Biopython fails on a template with no description, and on a table that lists more hits
than are aligned, as ``-B`` makes it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from skfold.io._text import Line, check_name

Hit = tuple[str, str, float, float]  # query, target, E-value, score

_NUMBER = r"-?\d[\d.]*(?:[eE][-+]?\d+)?"
_ROW = re.compile(
    rf"\s*(?P<rank>\d+) (?P<name>.{{30}})\s*[\d.]+\s+(?P<evalue>{_NUMBER})\s+{_NUMBER}\s*"
    rf"(?P<score>{_NUMBER})\s*-?[\d.]+\s+\d+\s+\d+-\s*\d+\s+\d+-(?P<end>\d+)\s*\(\d+\)"
)
_SCORES = re.compile(rf"Probab=\S+\s+E-value=({_NUMBER})\s+Score=({_NUMBER})\s", re.IGNORECASE)
_TEMPLATE_END = re.compile(r"T .* (\d+) \(\d+\)$", re.IGNORECASE)


def parse_hhr(lines: Iterable[Line]) -> Iterator[Hit]:
    """Yield the hits of each report in a file."""
    report: list[Line] = []
    for number, line in lines:
        line = line.strip("\0")
        if report and line[:6].upper() == "QUERY ":
            yield from _parse_report(report)
            report = []
        if line.strip():
            report.append((number, line))
    yield from _parse_report(report)


def _parse_report(lines: list[Line]) -> Iterator[Hit]:
    starts = [line.upper().split()[:2] for _, line in lines]
    if starts[0][0] != "QUERY" or len(starts[0]) < 2 or ["NO", "HIT"] not in starts:
        raise ValueError(f"line {lines[0][0]}: the report is cut off, or lacks its query")
    query, table = check_name(lines[0][1].split()[1]), starts.index(["NO", "HIT"])
    rows: list[dict[str, str]] = []
    aligned, end = 0, None
    for (number, line), start in zip(lines[table + 1 :], starts[table + 1 :], strict=True):
        if start == ["NO", str(aligned + 1)] and aligned < len(rows):
            aligned, end = aligned + 1, None
        elif not aligned and start != ["DONE!"]:
            row = _ROW.fullmatch(line)
            if not row or int(row["rank"]) != len(rows) + 1 or not row["name"].strip():
                raise ValueError(f"line {number}: hit {len(rows) + 1} is cut off or damaged")
            rows.append(row.groupdict())
        elif line[0] == ">" and line[1:].strip():
            rows[aligned - 1]["name"] = line[1:]  # The table cuts names short.
        elif scores := _SCORES.match(line):
            rows[aligned - 1] |= {"evalue": scores[1], "score": scores[2]}
        elif found := _TEMPLATE_END.match(line):
            end = found[1]
    # Unless the command set limits, every listed hit is followed by its alignment.
    is_limited = any(re.search(r" -[bz] ", line, re.IGNORECASE) for _, line in lines[:table])
    if (aligned and end != rows[aligned - 1]["end"]) or (aligned < len(rows) and not is_limited):
        raise ValueError(f"line {lines[-1][0]}: the file is cut off within its alignments")
    for hit in rows:
        yield (query, check_name(hit["name"].split()[0]), float(hit["evalue"]), float(hit["score"]))
