"""A protein with its rows, which is what every writer and picture takes."""

from __future__ import annotations

import colorsys
import re
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from skfold.protein import Protein

Row = dict[str, Any]

# Steps of this share of the colour wheel never meet, and neighbours fall far apart.
_GOLDEN = 0.381966
_SHADES = [(0.63, 0.75), (0.69, 0.58), (0.60, 0.42)]


class Answer(NamedTuple):
    """One protein, and the rows that ``recognize`` gave for it."""

    id: str
    length: int
    description: str | None
    rows: list[Row]

    @property
    def domains(self) -> list[Row]:
        """The best row of each domain."""
        return [row for row in self.rows if row["rank"] == 1 and row["call"] != "none"]


def recognize_each(recognizer: Any, proteins: Sequence[Protein], top: int) -> list[Answer]:
    """Recognise proteins, and keep each one's rows apart even if their ids repeat."""
    answers = [
        Answer(str(n if protein.id is None else protein.id), len(protein), protein.description, [])
        for n, protein in enumerate(proteins)
    ]
    numbered = [protein.replace(id=str(n)) for n, protein in enumerate(proteins)]
    for row in recognizer.recognize(numbered, top):
        answer = answers[int(row["query"])]
        answer.rows.append(row | {"query": answer.id})
    return answers


def stretches(row: Row) -> list[tuple[int, int]]:
    """Return the first and last residue of each stretch of a domain."""
    ranges = row.get("ranges") or f"{row['start']}-{row['end']}"
    return [(int(first), int(last)) for first, last in re.findall(r"(\d+)-(\d+)", ranges)]


def fold_colour(fold: object) -> str:
    """Return a colour that depends on the label alone, so that all pictures agree."""
    stem = str(fold).rstrip("0123456789")
    step = zlib.crc32(stem.encode()) % 1000 + int(str(fold)[len(stem) :][-6:] or 0)
    hue, (lightness, saturation) = step * _GOLDEN % 1, _SHADES[step % len(_SHADES)]
    # Blue looks darker than yellow, and black labels must be legible on both.
    lightness += 0.24 * (0.5 - colorsys.rgb_to_yiq(*colorsys.hls_to_rgb(hue, 0.5, 1))[0])
    channels = colorsys.hls_to_rgb(hue, lightness, saturation)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
