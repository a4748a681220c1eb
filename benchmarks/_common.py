"""Options, the cache that lets a stopped run go on, timing and tables."""

import argparse
import os
import pickle
import time
from pathlib import Path

import numpy as np
from sklearn.base import clone

from skfold.annotate._esm import DEFAULT_MODEL
from skfold.datasets import fetch_lindahl, fetch_scope
from skfold.metrics import confidence_interval
from skfold.model_selection import find_related
from skfold.utils import cache_home, replace_when_complete


def make_parser(description, model=DEFAULT_MODEL):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--model", default=model, help="an ESM-2 name or folder")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--n-jobs", type=int, default=-1)
    return parser


def cached(compute, *key):
    """Compute a result once. Delete ``benchmarks`` in the cache to measure anew."""
    path = cache_home() / "benchmarks" / "-".join(Path(str(part)).name for part in key)
    if not path.exists():
        result = compute()
        path.parent.mkdir(parents=True, exist_ok=True)
        with replace_when_complete(path) as file:
            pickle.dump(result, file)
    return pickle.loads(path.read_bytes())


def data_folder(name):
    """A folder of the public data that ``skfold.datasets`` does not download."""
    folder = Path(os.environ.get("SKFOLD_DATA", cache_home() / "data")) / name
    if not folder.is_dir():
        raise SystemExit(f"{folder} is missing: see the contributor page.")
    return folder


def fastest(functions, repeats=3):
    """Return each function's best time. They take turns, so that they share any noise."""
    times = {name: [] for name in functions}
    for _ in range(repeats):
        for name, function in functions.items():
            start = time.perf_counter()
            function()
            times[name].append(time.perf_counter() - start)
    return {name: min(values) for name, values in times.items()}


def show(title, header, rows):
    """Print a Markdown table."""
    lines = [header, ["---"] * len(header), *rows]
    text = "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
    print(f"\n{title}\n\n{text}", flush=True)


def show_columns(title, columns):
    names = dict.fromkeys(name for column in columns.values() for name in column)
    show(title, ["", *columns], [[n, *(c.get(n, "") for c in columns.values())] for n in names])


def percent(value, interval=None):
    text = f"{100 * value:.1f}"
    return text if interval is None else f"{text} ({100 * interval[0]:.0f}-{100 * interval[1]:.0f})"


def all_pairs(similarity, proteins, n_blocks=8):
    """Score all pairs under a symmetric similarity whose learned parts are frozen."""
    scores = np.empty((len(proteins),) * 2, np.float32)
    for block in np.array_split(np.arange(len(proteins)), n_blocks):
        start, stop = block[0], block[-1] + 1
        part = clone(similarity).fit(proteins[start:stop]).transform(proteins[start:])
        scores[start:, start:stop], scores[start:stop, start:] = part, part.T
    return scores


def lindahl_relatives():
    """Find LINDAHL in SCOPe, as masks.

    Returns the SCOPe domains that any of the 976 hits; those in a superfamily that a
    query, or a member of its superfamily, hits; and the queries that found none.
    """

    def compute():
        scope = fetch_scope()
        lindahl = fetch_lindahl(subset="all")
        queries = fetch_lindahl()
        hits = find_related(scope.data, lindahl.data, n_jobs=-1).toarray() > 0
        tested = np.isin(lindahl.groups, queries.groups)
        in_superfamily = np.isin(scope.groups, scope.groups[hits[tested].any(axis=0)])
        lost = ~np.isin(queries.groups, lindahl.groups[hits.any(axis=1)])
        return hits.any(axis=0), in_superfamily, lost

    return cached(compute, "lindahl_relatives")


def is_even(folds):
    return np.array([int(fold.split(".")[1]) % 2 == 0 for fold in folds])


def tuning_mask(scope):
    """The only queries that defaults are chosen on."""
    return is_even(scope.target) & ~lindahl_relatives()[1]


def with_interval(hits, groups):
    return percent(hits.mean(), confidence_interval(hits, groups))


def write_fasta(path, sequences):
    path.write_text("".join(f">{i}\n{sequence}\n" for i, sequence in enumerate(sequences)))
    return path
