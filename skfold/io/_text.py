"""Numbered lines of a text file, and errors that say where they arose."""

from __future__ import annotations

import gzip
import io
import sys
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar

from skfold.utils import PathLike, some

T = TypeVar("T")
Line = tuple[int, str]

_MAX_LINE = 10_000_000
_NOT_UTF8 = "is not UTF-8 text: save the file as UTF-8"


def read_lines(path: PathLike) -> Iterator[Line]:
    """Yield the number and text of each line that is not blank. ``-`` is standard input."""
    empty = True
    with ExitStack() as stack:
        raw: Any = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        if raw.peek(2)[:2] == b"\x1f\x8b":
            raw = gzip.GzipFile(fileobj=raw)
        # A stray byte in a description does no harm; check_name refuses one that does.
        text = io.TextIOWrapper(raw, encoding="utf-8-sig", errors="replace")
        stack.callback(text.detach)
        try:
            for number, line in enumerate(iter(partial(text.readline, _MAX_LINE), ""), 1):
                if len(line) == _MAX_LINE:
                    raise ValueError(f"line {number} is over the limit of {_MAX_LINE:,} letters")
                # Files joined end to end may each have a byte-order mark.
                if line := line.rstrip().lstrip("\ufeff"):
                    if empty and "\0" in line:
                        raise ValueError(f"line {number} {_NOT_UTF8}")
                    empty = False
                    yield number, line
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"the gzip data is cut off or damaged: {error}") from None
    if empty:
        raise ValueError("the file is empty")


def check_name(name: str) -> str:
    """Return an id or label, in one spelling of its accents and spaces."""
    if "\ufffd" in name:
        raise ValueError(f"{name!r} {_NOT_UTF8}")
    return name if name.isascii() else unicodedata.normalize("NFC", name).replace("\xa0", " ")


def choose_record(records: Sequence[tuple[str, T]], record: int | str | None) -> T:
    """Return a file's only record, or the one asked for by name or number."""
    names = [name for name, _ in records]
    if record is None and len(records) == 1:
        return records[0][1]
    if isinstance(record, str) and names.count(record) == 1:
        return records[names.index(record)][1]
    if isinstance(record, int) and 0 <= record < len(records):
        return records[record][1]
    raise ValueError(
        f"the file holds {len(records)} records ({some(names)}); choose one with "
        f"record=, by its name or its number from 0 (got {record!r})"
    )
