"""TSV and JSON."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Iterable
from typing import Any, TextIO

from skfold.report._answers import Answer


def _as_text(value: Any) -> Any:
    """Keep a name in one cell, and a spreadsheet from running it as a formula."""
    if not isinstance(value, str):
        return value
    value = re.sub(r"[\x00-\x1f\x7f\x85\u2028\u2029]", " ", value)
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value


def write_cells(lines: Iterable[Iterable[Any]], file: TextIO) -> None:
    """Write lines of cells with tabs between them. None is an empty cell."""
    writer = csv.writer(file, delimiter="\t", lineterminator="\n")
    writer.writerows(map(_as_text, cells) for cells in lines)


def write_tsv(answers: Iterable[Answer], file: TextIO) -> None:
    """Write a header, and then a line for each row."""
    for number, answer in enumerate(answers):
        if number == 0:
            write_cells(answer.rows[:1], file)
        write_cells((row.values() for row in answer.rows), file)


def write_json(answers: Iterable[Answer], file: TextIO) -> None:
    """Write one array, with a row on each line."""
    for number, row in enumerate(row for answer in answers for row in answer.rows):
        file.write((",\n" if number else "[\n") + json.dumps(row))
    file.write("\n]\n")
