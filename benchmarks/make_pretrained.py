"""Train the recogniser that ships in the package, on all of SCOPe."""

from skfold import FoldRecognizer
from skfold.datasets import fetch_scope
from skfold.recognizer._estimator import PRETRAINED

if __name__ == "__main__":
    scope = fetch_scope()
    FoldRecognizer(templates=False).fit(scope.data, scope.target).save(PRETRAINED)
