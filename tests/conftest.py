import pytest

from skfold.annotate import ESMAnnotator
from skfold.datasets import fetch_lindahl, make_folds
from tests.helpers import MODEL


@pytest.fixture(scope="session")
def folds():
    return make_folds(4, 4, 2, length=40, random_state=0)


@pytest.fixture(scope="session")
def annotated(folds):
    """The same proteins, with the real model's embeddings, profiles and contacts."""
    return ESMAnnotator(MODEL, profile=True, contacts=True).fit_transform(folds.data)


@pytest.fixture
def lindahl():
    return fetch_lindahl()
