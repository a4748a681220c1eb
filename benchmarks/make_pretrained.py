"""Train the recogniser that ships in the package, on SCOPe at 40% identity."""

from benchmarks._proteins import fit_recognizer
from skfold.recognizer import READY_MODELS

if __name__ == "__main__":
    fit_recognizer(slice(None)).save(READY_MODELS["scope"])
