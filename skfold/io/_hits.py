"""Search hits, from one file or many."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from skfold.io._hhr import parse_hhr
from skfold.io._hit_rows import HIT, Names, parse_table
from skfold.io._text import read_blocks, split_lines
from skfold.utils import PathLike, within


def read_hits(
    path: PathLike | Iterable[PathLike], *, columns: str | Sequence[str] | None = None
) -> np.recarray:
    """Read the hits of BLAST, MMseqs2, Foldseek or HH-suite.

    Parameters
    ----------
    path : path-like, or list of them
        Tables (BLAST's ``-outfmt`` 6, 7 or 10, or ``.m8``) or ``.hhr`` files, plain or
        compressed, or a folder of them. An empty file has no hits.
    columns : str or sequence of str, default=None
        The names of a table's columns, as given to ``-outfmt`` or ``--format-output``,
        such as ``"6 std qlen"``. Needed only if it has no header and does not start with
        the standard twelve.

    Returns
    -------
    numpy.recarray
        One row a hit, with the fields ``query``, ``target``, ``evalue`` and ``score``
        (the bit score, or HH-suite's score). The ids are ``str`` objects.

    Examples
    --------
    >>> from pathlib import Path
    >>> from skfold.io import read_hits
    >>> _ = Path("hits.tsv").write_text("q1\\tt7\\t1e-09\\t52.4\\n")
    >>> read_hits("hits.tsv", columns="query,target,evalue,bits").tolist()
    [('q1', 't7', 1e-09, 52.4)]
    """
    paths: Sequence[PathLike]
    if not isinstance(path, str | os.PathLike):
        paths = list(path)
    elif os.path.isdir(path):
        paths = sorted(file for file in Path(path).glob("[!.]*") if not file.is_dir())
    else:
        paths = [path]
    if not paths:
        raise ValueError(f"{path}: there is no file to read.")
    hits, size, names = np.empty(0, HIT), 0, Names()
    for file in paths:
        with within(file):
            for part in _read_file(file, columns, names):
                if size + len(part) > len(hits):
                    # Growing in place spares a second copy of all the rows.
                    hits.resize(size + size // 8 + len(part), refcheck=False)
                hits[size : size + len(part)] = part
                size += len(part)
    hits.resize(size, refcheck=False)
    return hits.view(np.recarray)


def _read_file(
    path: PathLike, columns: str | Sequence[str] | None, names: Names
) -> Iterator[np.ndarray]:
    blocks = read_blocks(path)
    first = list(islice(blocks, 1))
    head = list(islice(split_lines(first), 200))
    if any(re.match("MATCH_COLUMNS", text, re.IGNORECASE) for _, text in head[:2]):
        found = parse_hhr(split_lines(chain(first, blocks)))
        yield np.array([(names[hit[0]], names[hit[1]], *hit[2:]) for hit in found], HIT)
    elif head:
        yield from parse_table(head, chain(first, blocks), columns, names)
