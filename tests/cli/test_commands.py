import csv
import io
import json
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_limits

from skfold import Protein, recipes
from skfold.cli import main
from skfold.cli._main import RECIPES
from skfold.datasets import make_folds
from tests.helpers import MODEL, ROUNDING, write_fasta

DATA = make_folds(3, 3, 3, length=50, random_state=0)
COMMAND = [sys.executable, "-m", "skfold"]
COLUMNS = ["query", "start", "end", "rank", "fold", "superfamily", "confidence", "call"]


def write_labelled(folder=Path(), data=DATA):
    rows = [
        f"{p.id},{fold},{p.superfamily}\n" for p, fold in zip(data.data, data.target, strict=True)
    ]
    (folder / "labels.csv").write_text("".join(rows))
    return [
        str(write_fasta(folder / "train.fa", data.data)),
        "--labels",
        str(folder / "labels.csv"),
    ]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    assert (
        main(["fit", *write_labelled(folder), "--esm", MODEL, "-o", str(folder / "my.skfold")]) == 0
    )
    return str(folder / "my.skfold")


def test_evaluate_table_and_json_agree(capsys):
    assert main(["evaluate", *write_labelled(), "--json"]) == 0
    rankers = json.loads(capsys.readouterr().out)["rankers"]
    assert list(rankers) == ["length", "alignment", "top", "acc", "ltr", "mean", "fused"]
    assert rankers["length"]["top1"] < rankers["fused"]["top1_interval"][0]
    main(["evaluate", *write_labelled()])
    assert capsys.readouterr().out.splitlines()[-1].split()[:2] == [
        "fused",
        f"{100 * rankers['fused']['top1']:.1f}",
    ]


def test_evaluate_with_two_groups_a_label(capsys):
    assert main(["evaluate", *write_labelled(data=make_folds(6, 2, 3, random_state=0))]) == 0
    out, err = capsys.readouterr()
    assert "'ltr' list is left out" in err
    assert float(out.splitlines()[-1].split()[1]) > 50


def test_every_recipe_is_offered():
    assert {"make_" + r.removesuffix("-profile").replace("-", "_") for r in RECIPES} == set(
        recipes.__all__
    )


@pytest.mark.parametrize(
    "options", [["protfold-dfg", "--esm", MODEL], ["sofm-top", "--profiles", "msas"]]
)
def test_evaluate_recipe(capsys, options):
    Path("msas").mkdir()
    for protein, fold in zip(DATA.data, DATA.target, strict=True):
        # Only with the MSAs can SOFM-Top tell these folds apart.
        hit = Protein("WCH"[int(fold[1])] * len(protein), "hit")
        write_fasta(f"msas/{protein.id}.a3m", [protein, hit])
    assert main(["evaluate", *write_labelled(), "--json", "--recipe", *options]) == 0
    assert json.loads(capsys.readouterr().out)["rankers"]["fused"]["top1"] > 0.7


def test_predict_keeps_names_as_text(library, capsys):
    names = ["=1+1", "@x", '"quoted', "-2", "é"]
    write_fasta("q.fa", [Protein(str(DATA.data[0]), name) for name in names])
    assert main(["predict", "q.fa", "--model", library, "--top", "2"]) == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out), delimiter="\t"))
    assert list(rows[0])[:9] == [*COLUMNS, "template"]
    assert [row["query"] for row in rows[::2]] == ["'=1+1", "'@x", '"quoted', "'-2", "é"]
    assert (rows[0]["template"], rows[1]["rank"]) == ("p0_0_0", "2")
    assert main(["predict", "q.fa", "--model", library, "--json", "-o", "out"]) == 0
    assert [row["query"] for row in json.loads(Path("out").read_text())] == names


def test_example_from_standard_input():
    with (Path(__file__).parents[2] / "examples/proteins.fasta").open() as file:
        done = subprocess.run(
            [*COMMAND, "predict", "-"], stdin=file, capture_output=True, text=True
        )
    header, *rows = (line.split("\t") for line in done.stdout.splitlines())
    assert header == COLUMNS, done.stderr
    assert [row[4] for row in rows] == ["d.15", "a.1", "d.2", "c.47"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("predict absent.fa -o old", "absent.fa"),
        ("predict bad.fa -o old", "line 3"),
        ("predict q.fa --model q.fa -o old", "damaged"),
        ("predict q.fa -o q.fa", "also an input"),
        ("predict q.fa -o no/folder", "Cannot write"),
        ("predict q.fa --top 0", "--top"),
        ("fit q.fa -o old", "SCOP"),
        ("evaluate lindahl --labels q.fa", "--labels"),
    ],
)
def test_error_is_one_line_and_spoils_no_file(capsys, arguments, cause):
    files = {"old": "old", "q.fa": ">q\nMKV\n", "bad.fa": ">q\nMKV\n>r\nM1\n"}
    for name, text in files.items():
        Path(name).write_text(text)
    assert main(arguments.split()) == 1
    out, error = capsys.readouterr()
    assert (out, error.count("\n"), cause in error) == ("", 1, True)
    assert {path.name: path.read_text() for path in Path().iterdir()} == files


@pytest.fixture
def many():
    return write_fasta("many.fa", make_folds(5, 8, 6, length=100, random_state=1).data)


def test_interrupt_keeps_the_cache_and_the_old_output(library, many):
    Path("old").write_text("old")
    options = {"env": os.environ | {"SKFOLD_CACHE": "c"}, "stderr": subprocess.PIPE, "text": True}
    # A test runner in the background ignores SIGINT, and its children would too.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(
        [*COMMAND, "predict", many, "--model", library, "-o", "old"], **options
    ) as process:
        while not (saved := set(Path("c").rglob("*.npy"))) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert (process.returncode, Path("old").read_text()) == (130, "old")
    assert saved <= set(Path("c").rglob("*.npy"))
    assert not list(Path().rglob("*.partial"))


def loads_so_far():
    from skfold.annotate._checkpoint import _load

    return _load.cache_info().misses


def test_cluster_gives_the_same_output_even_when_a_worker_dies(library, many):
    command = ["predict", many, "--model", library, "--no-cache", "--json"]
    with threadpool_limits(1):  # as in a worker
        assert main([*command, "-o", "alone"]) == 0
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with (
        LocalCluster(2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        killed = []

        def kill_a_busy_worker():
            for _ in range(600):
                busy = [
                    worker
                    for worker, n in client.run(loads_so_far).items()
                    if n and client.processing()[worker]
                ]
                if busy:
                    killed.append(client.run(os.getpid)[busy[0]])
                    return os.kill(killed[0], signal.SIGKILL)
                time.sleep(0.1)

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        assert main([*command, "-o", "spread", "--scheduler", cluster.scheduler_address]) == 0
        killer.join()
        assert killed
        assert max(client.run(loads_so_far).values()) == 1
    alone, spread = (json.loads(Path(name).read_text()) for name in ("alone", "spread"))
    assert spread == [pytest.approx(row, abs=ROUNDING) for row in alone]
