"""``skfold predict``."""

from __future__ import annotations

import csv
import io
import json
import os
import sys
import tempfile
import threading
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import lru_cache
from typing import Any, TextIO

from joblib import Parallel, delayed
from tqdm import tqdm

from skfold import FoldRecognizer, Protein
from skfold.cli._data import check_output
from skfold.io import iter_fasta
from skfold.utils import check_number, replace_when_complete, run_locally

Row = dict[str, Any]

# Residues in one task: a few seconds of work, so little is lost with a worker.
_CHUNK = 4000
_loading = threading.Lock()


def run(args: Namespace) -> None:
    """Stream the predictions, so that memory does not grow with the number of queries."""
    check_number("--top", args.top, 1)
    if args.output:
        check_output(args.output, args.fasta, args.model)
    params = {"device": args.device, "cache": not args.no_cache, "verbose": False}
    params |= {"n_jobs": 1 if args.scheduler else args.n_jobs}
    params |= {"model": args.esm} if args.esm else {}
    model = args.model and (os.path.abspath(args.model), os.stat(args.model).st_mtime_ns)
    with ExitStack() as stack:
        # All of the input is checked before any long work, and a pipe reads only once.
        spool = stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8"))
        total = 0
        for total, protein in enumerate(iter_fasta(args.fasta), 1):
            print(protein.id or f"query{total}", protein, file=spool)
        spool.seek(0)
        results = Parallel(-1 if args.scheduler else 1, return_as="generator", batch_size=1)(
            delayed(run_locally)(_recognize, model, tuple(params.items()), chunk, args.top)
            for chunk in _chunks(spool)
        )
        progress = stack.enter_context(tqdm(total=total, unit=" proteins", delay=2))

        def rows() -> Iterator[Row]:
            for count, chunk in results:
                progress.update(count)
                yield from chunk

        file = (
            stack.enter_context(replace_when_complete(args.output))
            if args.output
            else sys.stdout.buffer
        )
        text = io.TextIOWrapper(file, encoding="utf-8", newline="", line_buffering=True)
        stack.callback(text.detach)
        (_write_json if args.json else _write_tsv)(rows(), text)


def _chunks(lines: Iterable[str]) -> Iterator[list[Protein]]:
    chunk, size = [], 0
    for line in lines:
        name, sequence = line.split()
        chunk.append(Protein(sequence, name))
        if (size := size + len(sequence)) >= _CHUNK:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


@lru_cache(maxsize=1)
def _load(model: tuple[str, int] | None, params: tuple[Any, ...]) -> FoldRecognizer:
    if model:
        return FoldRecognizer.load(model[0], **dict(params))
    return FoldRecognizer.pretrained(**dict(params))


def _recognize(
    model: tuple[str, int] | None, params: tuple[Any, ...], proteins: list[Protein], top: int
) -> tuple[int, list[Row]]:
    """Run one task. Each process loads the library by its path, once."""
    with _loading:
        recognizer = _load(model, params)
    return len(proteins), recognizer.recognize(proteins, top)


def _as_text(value: Any) -> Any:
    """Keep a spreadsheet from running a name as a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def _write_tsv(rows: Iterable[Row], file: TextIO) -> None:
    writer = csv.writer(file, delimiter="\t", lineterminator="\n")
    for number, row in enumerate(rows):
        if number == 0:
            writer.writerow(row)
        writer.writerow(map(_as_text, row.values()))


def _write_json(rows: Iterable[Row], file: TextIO) -> None:
    for number, row in enumerate(rows):
        file.write((",\n" if number else "[\n") + json.dumps(row))
    file.write("\n]\n")
