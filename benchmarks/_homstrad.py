"""HOMSTRAD's alignments (Mizuguchi and others) that have a single SCOP label."""

import re
import tarfile
import tempfile
from itertools import pairwise
from pathlib import Path

from benchmarks._common import cached, data_folder
from skfold.io import read_msa


def _unpacked():
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(data_folder("profiles") / "homstrad_msa.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        for path in sorted(Path(folder).glob("*/*.map")):
            label = path.with_suffix(".scop_id").read_text().strip()
            if re.fullmatch(r"[a-l](\.\d+){3}", label):
                yield path, label


def msas():
    """Return (protein with its MSA, SCOP family) for each alignment."""
    return cached(lambda: [(read_msa(p), label) for p, label in _unpacked()], "homstrad_msas")


def structure_pairs():
    """Return (two rows aligned by structure, SCOP family), up to three an alignment."""

    def compute():
        pairs = []
        for path, label in _unpacked():
            records = re.findall(r"^structure.*\n([^*]+)\*", path.read_text(), re.MULTILINE)
            rows = ["".join(record.split()).replace("/", "-") for record in records]
            pairs += [(pair, label) for pair in pairwise(rows[:4])]
        return pairs

    return cached(compute, "homstrad_pairs")
