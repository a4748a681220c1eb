import pytest

from skfold import FoldRecognizer
from tests.helpers import MODEL
from tests.recognizer.samples import DATA, NAMES, TRAIN


@pytest.fixture(scope="package")
def with_templates():
    return FoldRecognizer(MODEL).fit(DATA.data[TRAIN], DATA.target[TRAIN], names=NAMES)


@pytest.fixture(scope="package", params=[True, False], ids=["templates", "prototypes"])
def recognizer(request, with_templates):
    if request.param:
        return with_templates
    return FoldRecognizer(MODEL, templates=False).fit(DATA.data[TRAIN], DATA.target[TRAIN])


@pytest.fixture(scope="package")
def ready():
    return FoldRecognizer.pretrained()
