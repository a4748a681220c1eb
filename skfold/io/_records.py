"""Records that start with ``>``, which FASTA and several alignment formats share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from Bio.SeqIO.FastaIO import SimpleFastaParser

from skfold.io._text import Line, check_name

_NUCLEOTIDES = re.compile(r"[ACGTUN]{30,}\*?", re.IGNORECASE)


def split_header(header: str) -> tuple[str | None, str | None]:
    """Return the id and the description of a header."""
    name, description, *_ = *header.strip().split(None, 1), "", ""
    return check_name(name) or None, description or None


def read_records(lines: Iterable[Line], limit: int) -> Iterator[tuple[int, str, str]]:
    """Yield the line number, header and letters of each record. Comments are skipped."""
    numbers: list[int] = []

    def checked() -> Iterator[str]:
        size, is_disabled = 0, False
        for number, line in lines:
            line = line.lstrip()
            if line[0] in "#;":
                is_disabled |= line[1:].lstrip().startswith(">")
                continue
            if line[0] == ">":
                numbers.append(number)
                size, header, is_disabled = 0, line, False
            elif is_disabled or not numbers:
                # Biopython would skip this text without a word.
                raise ValueError(f"line {number}: expected a '>' header, not {line[:30]!r}")
            else:
                line = "".join(line.split())
                if (size := size + len(line)) > limit + line.endswith("*"):
                    raise ValueError(
                        f"line {number}: {header[1:40]!r} is over the limit of {limit:,} residues"
                    )
            yield line
        if not numbers:
            raise ValueError("the file is empty but for comments")

    for index, (header, letters) in enumerate(SimpleFastaParser(checked())):
        yield numbers[index], header, letters


def refuse_dna(letters: str) -> None:
    """Raise if a long sequence has all four bases and nothing else but N."""
    if _NUCLEOTIDES.fullmatch(letters) and set(letters.upper().replace("U", "T")) >= set("ACGT"):
        raise ValueError("the sequence is DNA or RNA: translate it to protein first")
