"""Time and peak memory of reading and featurizing, as the input grows tenfold."""

import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from Bio import SeqIO

from benchmarks._common import fastest, show
from skfold.feature_extraction import SOFMVectorizer, TopNGramVectorizer
from skfold.io import read_fasta, read_msa


def write(path, n_rows, letters):
    rows = np.random.default_rng(0).choice(np.frombuffer(letters, np.uint8), (n_rows, 200))
    rows[0] = ord("M")
    path.write_bytes(b"".join(b">p%d\n%s\n" % (i, row.tobytes()) for i, row in enumerate(rows)))
    return path


def measure(job, path):
    times = fastest(
        {"ours": lambda: job(path), "peer": lambda: list(SeqIO.parse(path, "fasta"))}, 1
    )
    tracemalloc.start()
    job(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [f"{times['ours']:.2f}", f"{peak / 1e6:.0f}", f"{times['ours'] / times['peer']:.1f}"]


def featurize_msa(path):
    protein = read_msa(path)
    return [
        vectorizer.fit_transform([protein])
        for vectorizer in (TopNGramVectorizer(), SOFMVectorizer())
    ]


def main():
    protein = b"ARNDCQEGHILKMFPSTWYV"
    jobs = {
        "MSA, Top-2-grams and SOFM": (featurize_msa, protein + b"--"),
        "FASTA": (read_fasta, protein),
        "FASTA and Top-1-grams": (
            lambda path: TopNGramVectorizer(1).fit_transform(read_fasta(path)),
            protein,
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            [name, f"{n:,}", *measure(job, write(Path(folder) / "input", n, letters))]
            for name, (job, letters) in jobs.items()
            for n in (10_000, 100_000)
        ]
    show(
        __doc__, ["Rows of 200 residues", "Rows", "Seconds", "MB", "Time ÷ Bio.SeqIO's parse"], rows
    )


if __name__ == "__main__":
    main()
