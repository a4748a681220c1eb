"""The manual builds, its code runs, and it names everything."""

import doctest
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import public_objects

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|pycon)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    p
    for p in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(p.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_in_page(page):
    names = {"__name__": "manual"}
    for kind, code in BLOCK.findall(page.read_text("utf-8")):
        if kind == "python":
            exec(code, names)
        else:
            example = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            try:
                doctest.DebugRunner().run(example)
            except doctest.UnexpectedException as error:
                raise error.exc_info[1] from None  # It may be a skip.
            except doctest.DocTestFailure as error:
                pytest.fail(f"{error.example.source} gave {error.got}")


@pytest.mark.parametrize(
    ("script", "printed"),
    [
        ("compare", "p (Holm)"),
        ("grid_search", "Top-1 on unseen"),
        ("outside_hits", "fused "),
        ("own_labels", "p3_3_2 f3"),
    ],
)
def test_example(script, printed, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{script}.py"))
    assert printed in capsys.readouterr().out


def test_reference_lists_every_public_name():
    listed = re.findall(r":: (\S+)", (ROOT / "docs/api.md").read_text("utf-8"))
    assert sorted(listed) == sorted(public_objects())


def test_manual_builds_without_a_warning():
    command = [sys.executable, "-m", "sphinx", "-qW", "--keep-going", str(ROOT / "docs"), "html"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
