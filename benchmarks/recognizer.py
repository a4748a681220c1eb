"""Accuracy and calibration of FoldRecognizer, on twins trained without the queries."""

from collections import Counter
from functools import cache, partial

import numpy as np
from sklearn.utils import Bunch

from benchmarks._common import cached, is_even, make_parser, percent, show
from skfold import FoldRecognizer
from skfold.datasets import fetch_scope
from skfold.metrics import expected_calibration_error
from skfold.recognizer._calibration import hold_out, mix_weights, thin_groups
from skfold.utils import cache_home

KINDS = ("known superfamily", "new superfamily", "new fold", "family held out")
REPEATS = "Q A G S N P E K L H GS PA RS QP EK GGS GPP EAAAK GGGGS YSPTSPS"


@cache
def held_out():
    """Return SCOPe, the twins' training rows, and the queries with their kinds."""
    data, rng = fetch_scope(), np.random.default_rng(2026)
    folds, groups = (
        np.unique(level, return_inverse=True)[1] for level in (data.target, data.groups)
    )
    held, kinds = hold_out(folds, groups, 0.08, rng)
    automated = np.char.endswith(data.families, ".0")
    choices = [
        np.unique(data.families[(groups == g) & ~held & ~automated]) for g in np.unique(groups)
    ]
    choices = [names for names in choices if len(names) > 1]
    families = [rng.choice(choices[i]) for i in rng.permutation(len(choices))[:150]]
    in_family = np.isin(data.families, families)
    # An automated match may belong to the held-out family, so it is on neither side.
    unclear = automated & np.isin(groups, groups[in_family])
    kinds[in_family], held = 3, (held | in_family) & ~unclear
    rows = thin_groups(rng.permutation(np.flatnonzero(held)), kinds, groups)
    return Bunch(
        data=data,
        train=np.flatnonzero(~held & ~unclear),
        rows=rows,
        kinds=kinds[rows],
        family_rows=np.flatnonzero(in_family),
    )


def twin(templates, args):
    path, split = cache_home() / "benchmarks" / f"twin-{templates}.skfold", held_out()
    options = {"device": args.device, "n_jobs": args.n_jobs}
    if not path.exists():
        recognizer = FoldRecognizer(args.model, templates=templates, **options)
        recognizer.fit(split.data.data[split.train], split.data.target[split.train])
        path.parent.mkdir(parents=True, exist_ok=True)
        recognizer.save(path)
    return FoldRecognizer.load(path, **options)


def joined_chains():
    """Return 80 lists of two or three queries: 40 of even folds, and 40 of odd ones."""
    split, rng = held_out(), np.random.default_rng(0)
    rows = split.rows[split.kinds == 0]
    rows = rows[[len(protein) <= 250 for protein in split.data.data[rows]]]
    even = is_even(split.data.target[rows])
    return [
        rng.choice(rows[side], 2 + i % 2, replace=False)
        for side in (even, ~even)
        for i in range(40)
    ]


def measure(templates, args):
    split, recognizer, rng = held_out(), twin(templates, args), np.random.default_rng(0)
    X, y = split.data.data, split.data.target
    chances = recognizer.predict_confidence(X[split.rows])
    right = recognizer.classes_[chances.argmax(axis=1)] == y[split.rows]
    shuffled = ["".join(rng.permutation(list(str(p)))) for p in X[split.rows[:100]]]
    repeats = [(unit * 100)[:n] for unit in REPEATS.split() for n in (40, 100)]

    def uncertain(sequences):
        sure = {
            row["query"] for row in recognizer.recognize(sequences) if row["call"] == "confident"
        }
        return 1 - len(sure) / len(sequences)

    found = []
    for chain in joined_chains():
        rows = recognizer.recognize(["".join(map(str, X[chain]))])
        edges = np.cumsum([0, *map(len, X[chain])])
        for row, start, stop in zip(chain, edges, edges[1:], strict=False):
            if right[split.rows == row].item():
                # Found: a segment of the right fold covers at least half of the domain.
                covered = [
                    min(stop, r["end"]) - max(start, r["start"] - 1)
                    for r in rows
                    if r["fold"] == y[row]
                ]
                found.append((row, max(covered, default=0) >= (stop - start) / 2))
    proteins, annotator = recognizer._start(X[split.rows])
    pieces = [len(parts) for parts in recognizer._library.segment(annotator.transform(proteins))]
    return Bunch(
        right=right,
        families_right=recognizer.predict(X[split.family_rows]) == y[split.family_rows],
        confidence=chances.max(axis=1),
        whole=np.array(pieces) == 1,
        found=np.array(found),
        shuffled=uncertain(shuffled),
        repeats=uncertain(repeats),
    )


def summarise(result, keep):
    """``keep`` is a mask over SCOPe."""
    split = held_out()
    kept = keep[split.rows]
    whole_families = result.families_right[keep[split.family_rows]]
    right = result.right[kept]
    confidence = result.confidence[kept]
    kinds = split.kinds[kept]
    left = Counter(split.data.groups[split.train])
    relatives = np.array([left[group] for group in split.data.groups[split.rows[kept]]])
    sure, column = confidence >= FoldRecognizer().threshold, {}
    for kind, name in enumerate(KINDS):
        mine = kinds == kind
        error = expected_calibration_error(right[mine], confidence[mine])
        shares = " / ".join(percent(values[mine].mean()) for values in (right, sure))
        column[f"{name}: top-1 % / confident % / ECE (n)"] = (
            f"{shares} / {error:.3f} ({mine.sum()})"
        )
    for name, mine in (("1 or 2", relatives < 3), ("10 or more", relatives >= 10)):
        hits = right[mine & (kinds == 3)]
        column[f"those with {name} relatives left: top-1 % (n)"] = (
            f"{percent(hits.mean())} ({len(hits)})"
        )
    right, confidence, sure, weights = (
        *(v[kinds < 3] for v in (right, confidence, sure)),
        mix_weights(kinds[kinds < 3]),
    )
    return column | {
        "the same families, every domain: top-1 % (n)": (
            f"{percent(whole_families.mean())} ({len(whole_families)})"
        ),
        "mix: ECE": f"{expected_calibration_error(right, confidence, sample_weight=weights):.3f}",
        "mix: confident calls right %": percent(np.average(right[sure], weights=weights[sure])),
        "single domains in one piece %": percent(result.whole[kept].mean()),
        "joined domains still found %": percent(result.found[keep[result.found[:, 0]], 1].mean()),
        "shuffled / repeats uncertain %": f"{percent(result.shuffled)} / {percent(result.repeats)}",
    }


def main():
    args, split, columns = make_parser(__doc__).parse_args(), held_out(), {}
    odd = ~is_even(split.data.target)
    for name, templates in (("Prototypes", False), ("Templates", True)):
        result = cached(partial(measure, templates, args), "recognizer", templates, args.model)
        columns |= {
            name: summarise(result, np.ones_like(odd)),
            f"{name}, odd folds": summarise(result, odd),
        }
    rows = [[key, *(column[key] for column in columns.values())] for key in columns["Templates"]]
    show(f"{__doc__} {len(split.train):,} training domains.", ["", *columns], rows)


if __name__ == "__main__":
    main()
