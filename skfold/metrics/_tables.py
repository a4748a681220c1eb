"""Rows of text as a table: plain, Markdown or LaTeX. No cell is read as markup."""

from __future__ import annotations

import re

Rows = list[list[str]]  # The first is the header.

_LATEX = {letter: f"\\{letter}" for letter in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After the end of a row, these would be its options.
    "[": "{[}",
    "*": "{*}",
}


def _one_line(cell: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in cell)


def as_text(rows: Rows) -> str:
    """Line the cells up."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, map(_one_line, row), widths)) for row in rows)
    return "\n".join(map(str.rstrip, lines))


def as_markdown(rows: Rows) -> str:
    """Write a pipe table."""
    cells = [[re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", _one_line(c)) for c in row] for row in rows]
    cells.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def as_latex(rows: Rows) -> str:
    """Write a ``tabular``, which needs no package."""
    escapes = str.maketrans(_LATEX)
    head, *body = (
        " & ".join(_one_line(c).translate(escapes) for c in row) + r" \\" for row in rows
    )
    start = rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}"
    return "\n".join([start, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"])
