"""The proteins of a run, in chunks on disk."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import IO, Any

from skfold.cli._messages import say
from skfold.io import iter_fasta

# Residues in one task: a few seconds of work, so little is lost with a worker or a run.
_CHUNK = 4000


class Queries:
    """Read a FASTA file to its end, and then yield its chunks, each a line of JSON.

    So all of the input is checked before any long work, though a pipe reads only once.
    """

    def __init__(self, fasta: str, strict: bool, spool: IO[bytes]) -> None:
        self.n_proteins = self.n_chunks = self.n_skipped = 0
        self._spool = spool
        chunk: list[dict[str, Any]] = []
        size = 0
        for protein in iter_fasta(
            fasta,
            on_error=None if strict else self._skip,
            on_repeat=lambda message: say("warning", message),
        ):
            if size >= _CHUNK:
                self._write(chunk)
                chunk, size = [], 0
            self.n_proteins += 1
            name = protein.id or f"query{self.n_proteins + self.n_skipped}"
            chunk.append({"sequence": str(protein), "id": name, "description": protein.description})
            size += len(protein)
        if not chunk:
            raise ValueError(f"{fasta}: no record is a usable protein.")
        self._write(chunk)

    def __iter__(self) -> Iterator[bytes]:
        self._spool.seek(0)
        return iter(self._spool.readline, b"")

    def _write(self, chunk: list[dict[str, Any]]) -> None:
        self._spool.write(json.dumps(chunk).encode() + b"\n")
        self.n_chunks += 1

    def _skip(self, error: ValueError) -> None:
        self.n_skipped += 1
        say("skipped", error)
