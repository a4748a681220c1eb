"""GFF3, as the Sequence Ontology specifies it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TextIO

from skfold.report._answers import Answer, Row, stretches

# What each column must escape. The specification forbids escaping more.
_SEQID = re.compile(r"[^a-zA-Z0-9.:^*$@!+_?|-]|^\.$")  # A lone dot would mean "no value".
_VALUE = re.compile(r"[\x00-\x1f\x7f%;=&,]")
_IN_COLUMNS = {"query", "start", "end", "ranges", "rank", "confidence"}


def _escape(value: object, unsafe: re.Pattern[str]) -> str:
    return unsafe.sub(lambda found: "%" + found[0].encode().hex("%").upper(), str(value))


def write_gff3(answers: Iterable[Answer], file: TextIO) -> None:
    """Write each domain's best fold. The stretches of one domain share an ID."""
    uses: dict[str, int] = {}
    for answer in answers:
        if not uses:
            file.write("##gff-version 3\n")
        # A seqid names one sequence, so a second protein of that id needs another.
        name = answer.id
        while name in uses:
            uses[answer.id] += 1
            name = f"{answer.id}_repeat{uses[answer.id]}"
        uses[name] = 1
        seqid = _escape(name, _SEQID)
        file.write(f"##sequence-region {seqid} 1 {answer.length}\n")
        for number, row in enumerate(answer.domains, 1):
            tags = {"ID": f"{name}.domain{number}", "Name": row.get("fold_name") or row["fold"]}
            tags |= {key: value for key, value in row.items() if key not in _IN_COLUMNS}
            tags |= {"query": answer.id} if name != answer.id else {}
            for first, last in stretches(row):
                cells = seqid, "skfold", "polypeptide_domain", first, last, row["confidence"]
                file.write("\t".join(map(str, (*cells, ".", ".", _attributes(tags)))) + "\n")
        if answer.domains:
            file.write("###\n")


def _attributes(tags: Row) -> str:
    return ";".join(
        f"{key}={_escape(value, _VALUE)}"
        for key, value in tags.items()
        if value is not None and str(value).strip()
    )
