"""Train the recogniser that ships in the package, on all of SCOPe."""

from skfold import FoldRecognizer
from skfold._recognizer._estimator import PRETRAINED
from skfold.datasets import fetch_scope

if __name__ == "__main__":
    scope = fetch_scope()
    FoldRecognizer(templates=False).fit(scope.data, scope.target).save(PRETRAINED)
