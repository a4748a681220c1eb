"""The cost of searching a SCOPe library, beside MMseqs2 and phmmer on the same queries."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.utils import gen_batches

from benchmarks._common import cached, fastest, make_parser, percent, show
from benchmarks.recognizer import held_out, twin
from skfold import FoldRecognizer
from skfold.annotate import ESMAnnotator
from skfold.datasets import make_folds
from skfold.ranking import FusionReranker


def write_fasta(path, sequences):
    path.write_text("".join(f">{i}\n{sequence}\n" for i, sequence in enumerate(sequences)))
    return path


def run_peers(queries, templates):
    """Return each program's seconds, and the best template of each query, or -1."""
    results = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        q = write_fasta(folder / "q", queries)
        db = write_fasta(folder / "db", templates)
        commands = {
            "MMseqs2 -s 7.5": (f"mmseqs easy-search {q} {db} out tmp -s 7.5 -e 1000", 0, 1),
            "phmmer": (f"phmmer --cpu {os.cpu_count()} -E 1000 --tblout out {q} {db}", 2, 0),
        }
        for program, (command, query, target) in commands.items():
            start = time.perf_counter()
            subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
            seconds, best = time.perf_counter() - start, np.full(len(queries), -1)
            for line in reversed((folder / "out").read_text().splitlines()):
                if line[0] != "#":
                    best[int(line.split()[query])] = int(line.split()[target])
            results[program] = seconds, best
    return results


def beside_peers(args):
    split, recognizer = held_out(), twin(True, args).set_params(verbose=False)
    X, y = split.data.data, split.data.target
    rows = np.array([split.rows[split.kinds == kind][:100] for kind in (0, 3, 1)])
    residues = sum(map(len, X[rows.ravel()]))

    def accuracies(predicted):
        return [percent(row.mean()) for row in predicted.reshape(rows.shape) == y[rows]]

    labels = np.append(y[split.train], "no hit")
    table = [
        [name, f"{residues / seconds:,.0f}", *accuracies(labels[best])]
        for name, (seconds, best) in run_peers(X[rows.ravel()], X[split.train]).items()
    ]
    predicted, few = recognizer.predict(X[rows.ravel()]), X[rows[:, :8].ravel()]
    forward = ESMAnnotator(args.model, cache=False, verbose=False).fit(few)
    recognizer.set_params(cache=False)
    times = fastest(
        {"model": lambda: forward.transform(few), "search": lambda: recognizer.recognize(few)}, 2
    )
    table.append(["skfold", f"{sum(map(len, few)) / times['search']:,.0f}", *accuracies(predicted)])
    return table, times["search"] / times["model"]


def shortlist_hits(args):
    """Tell which queries of known folds are right with the shortlist, and which without.

    The graph cannot hold all templates, so both sides use the weighted mean.
    """
    split, recognizer = held_out(), twin(True, args)
    X, y, library = split.data.data, split.data.target, recognizer._library
    rows = split.rows[split.kinds != 2]
    queries = library.score(ESMAnnotator(args.model).fit_transform(X[rows])).queries
    templates = [library.template(i) for i in range(len(library.entry_folds))]
    fusion = FusionReranker(
        library.ranker.rankers, weights=library.ranker.weights_, n_jobs=args.n_jobs
    )
    fusion.set_params(temperature=library.ranker.temperature_)
    fusion.fit(templates, recognizer.classes_[library.entry_folds])

    def hits(batch):
        return [
            fusion.set_params(n_candidates=n).predict(queries[batch]) == y[rows[batch]]
            for n in (library.ranker.n_candidates, None)
        ]

    return np.hstack(
        [
            cached(partial(hits, batch), "shortlist", args.model, batch.start)
            for batch in gen_batches(len(rows), 128)
        ]
    )


def peak_memory(n_queries):
    """Return the megabytes of ``skfold predict``, with the smallest model."""
    with tempfile.TemporaryDirectory() as name:
        data, model = make_folds(random_state=0), Path(name) / "model"
        FoldRecognizer("facebook/esm2_t6_8M_UR50D").fit(data.data, data.target).save(model)
        queries = make_folds(n_queries // 100, 10, 10, length=30, random_state=1).data
        fasta = write_fasta(Path(name) / "q", queries)
        command = ["predict", str(fasta), "--model", str(model), "--no-cache", "-o", os.devnull]
        # The process reports on itself: a child's ru_maxrss starts at its parent's.
        script = f"from skfold.cli import main; assert main({command}) == 0;"
        script += "print(open('/proc/self/status').read())"
        status = subprocess.check_output([sys.executable, "-c", script], text=True)
    return int(status.partition("VmHWM:")[2].split()[0]) // 1000


def main():
    args = make_parser(__doc__).parse_args()
    table, ratio = cached(partial(beside_peers, args), "peers", args.model)
    show(
        __doc__,
        ["", "Residues a second", "Known superfamily", "Family held out", "New superfamily"],
        table,
    )
    print(f"\nThe search costs {ratio:.2f} times the forward pass.")
    short, full = shortlist_hits(args)
    print(
        f"Of {len(full):,} queries, top-1 is {percent(short.mean())} with the shortlist and "
        f"{percent(full.mean())} without: it loses {sum(full > short)} and wins "
        f"{sum(short > full)}."
    )
    for n in (1_000, 10_000):
        print(f"{n:,} queries take {cached(partial(peak_memory, n), 'memory', n):,} MB.")


if __name__ == "__main__":
    main()
