import json
import logging
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from skfold.cli import main
from skfold.cli._workers import _load, use_cluster
from skfold.utils import map_chunks
from tests.cli.helpers import DATA
from tests.helpers import ROUNDING, write_fasta


@pytest.fixture(scope="module")
def client():
    """A cluster of one worker with one thread, which is started again if it dies."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_lone_worker_does_the_work_and_its_death_loses_nothing(
    client, library, small_chunks, recognized
):
    command = ["predict", str(write_fasta("q.fa", DATA.data)), "--model", library, "--json"]
    (victim,) = client.run(os.getpid).values()

    def kill_once_some_is_done():
        journal, deadline = Path(".spread.resume"), time.monotonic() + 300
        while not (journal.exists() and journal.stat().st_size) and time.monotonic() < deadline:
            time.sleep(0.002)
        os.kill(victim, signal.SIGKILL)

    with ThreadPoolExecutor() as pool:
        pool.submit(kill_once_some_is_done)
        assert main([*command, "-o", "spread", "--scheduler", client.scheduler.address]) == 0
    assert not recognized
    ((heir, n_loads),) = client.run(lambda: (os.getpid(), _load.cache_info().misses)).values()
    assert (heir != victim, n_loads) == (True, 1)
    assert main([*command, "-o", "alone"]) == 0
    alone, spread = (json.loads(Path(name).read_text()) for name in ("alone", "spread"))
    assert spread == [pytest.approx(row, abs=ROUNDING) for row in alone]


def test_a_lone_worker_does_the_work_of_fit_and_evaluate_too(client):
    with use_cluster(client.scheduler.address):
        processes = map_chunks(lambda _: os.getpid(), [range(8)], -1)
    assert set(processes) == set(client.run(os.getpid).values())
