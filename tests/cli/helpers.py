import sys
from pathlib import Path

from skfold.datasets import make_folds
from tests.helpers import write_fasta

DATA = make_folds(3, 3, 3, length=50, random_state=0)
COMMAND = [sys.executable, "-m", "skfold"]


def write_labelled(folder=Path(), data=DATA):
    rows = (f"{p.id},{y},{p.superfamily}\n" for p, y in zip(data.data, data.target, strict=True))
    (folder / "labels.csv").write_text("".join(rows))
    fasta = write_fasta(folder / "train.fa", data.data)
    return [str(fasta), "--labels", str(folder / "labels.csv")]
