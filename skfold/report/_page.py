"""The web page: ``page.html``, with the answers inside it as JSON."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from importlib import resources
from typing import TextIO

from skfold.report._answers import Answer, fold_colour
from skfold.report._census import Census


def write_page(answers: Sequence[Answer], file: TextIO, title: str, source: str) -> None:
    """Write a page that needs no other file. ``source`` says what made the answers."""
    census = Census()
    for answer in answers:
        census.add(answer)
    columns = [name for name in answers[0].rows[0] if name not in ("query", "description")]
    data = {
        "title": title,
        "source": source,
        "totals": census.totals,
        "folds": [asdict(count) | {"colour": fold_colour(count.fold)} for count in census.folds],
        "columns": columns,
        "proteins": [
            (*answer[:3], [[row[name] for name in columns] for row in answer.rows])
            for answer in answers
        ],
    }
    page = resources.files("skfold.report").joinpath("page.html").read_text("utf-8")
    # With no "<" in it, no name can end the script element that holds the data.
    text = json.dumps(data, separators=(",", ":")).replace("<", r"\u003c")
    file.write(page.replace("{{data}}", text))
