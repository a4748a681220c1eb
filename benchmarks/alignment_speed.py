"""Alignment speed on real SCOPe sequences, through transform, beside the peers."""

import numpy as np
import parasail
import pyopal
from numba import njit
from numba.typed import List

from benchmarks._common import fastest, show
from skfold.align._mem import MAX_MATCHES, find_matches, letter_masks
from skfold.datasets import fetch_scope
from skfold.protein import encode
from skfold.similarity import AlignmentKernel


@njit
def scan_letters(query, template, shortest, found):
    """The baseline: find the matches letter by letter, one diagonal at a time."""
    count = 0
    for shift in range(1 - len(query), len(template)):
        a, b = query[max(-shift, 0) :], template[max(shift, 0) :]
        run, size = 0, min(len(a), len(b))
        for i in range(size):
            same = a[i] == b[i]
            if run >= shortest and not same:
                found[0, count], found[1, count], found[2, count] = shift, i, run
                count += 1
            run = (run + 1) * same
        count += run >= shortest
    return count


@njit
def count_matches(queries, templates, found, bit_parallel):
    total = 0
    for template in templates:
        masks = letter_masks(template)
        for query in queries:
            if bit_parallel:
                total += find_matches(query, template, masks, 3, found)
            else:
                total += scan_letters(query, template, 3, found)
    return total


def main():
    sequences = [str(p) for p in fetch_scope().data if "X" not in str(p)]
    sample = np.random.default_rng(0).choice(sequences, 2200, replace=False).tolist()
    queries, templates = sample[:200], sample[200:]
    kernels = {
        name: AlignmentKernel(method=method, normalize=None, n_jobs=n_jobs).fit(templates)
        for name, method, n_jobs in [
            ("sw", "sw", 1),
            ("sw, 2 threads", "sw", 2),
            ("sw+mem", "sw+mem", 1),
        ]
    }
    aligner, database = pyopal.Aligner("BLOSUM62", 11, 1), pyopal.Database(templates)

    def opal():
        return [[hit.score for hit in aligner.align(q, database)] for q in queries]

    def striped(make_profile, align):
        profiles = (make_profile(q, parasail.blosum62) for q in queries)
        return [[align(p, t, 11, 1).score for t in templates] for p in profiles]

    assert np.array_equal(kernels["sw"].transform(queries), opal())
    times = fastest(
        {
            **{name: lambda k=kernel: k.transform(queries) for name, kernel in kernels.items()},
            "pyopal": opal,
            "parasail": lambda: striped(
                parasail.profile_create_sat, parasail.sw_striped_profile_sat
            ),
        }
    )
    cells = sum(map(len, queries)) * sum(map(len, templates))
    peer = min(times["pyopal"], times["parasail"])
    rows = [
        [name, f"{cells / t / 1e9:.1f}", f"{peer / t:.2f}", f"{t / times['sw']:.2f}"]
        for name, t in times.items()
    ]
    show(__doc__, ["", "Billion cells a second", "Speed ÷ faster peer", "Time ÷ sw"], rows)

    problem = (
        List(map(encode, queries[:50])),
        List(map(encode, templates)),
        np.empty((4, MAX_MATCHES), np.float32),
    )
    assert count_matches(*problem, True) == count_matches(*problem, False)
    times = fastest({flag: lambda f=flag: count_matches(*problem, f) for flag in (True, False)})
    print(f"\nBit-parallel MEM extraction is {times[False] / times[True]:.1f} times the scan.")


if __name__ == "__main__":
    main()
