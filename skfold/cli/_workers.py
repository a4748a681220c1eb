"""Chunks of proteins, recognised on threads or on a Dask cluster."""

from __future__ import annotations

import json
import logging
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from joblib import effective_n_jobs, parallel_config
from tqdm import tqdm

from skfold import FoldRecognizer, Protein
from skfold.recognizer import READY_MODELS
from skfold.report import Answer, recognize_each
from skfold.utils import require_extra, run_locally

# Chunks handed out for each worker: the others stay busy while one has a long protein.
_AHEAD = 8
_loading = threading.Lock()


@dataclass(frozen=True)
class Task:
    """What to do with each chunk. It is small, so it travels to workers."""

    model: str
    digest: str
    params: tuple[tuple[str, Any], ...]
    top: int

    def recognize(self, chunk: bytes) -> list[Answer]:
        """Answer the proteins of a chunk."""
        with _loading:
            recognizer = _load(self.model, self.digest, self.params)
        proteins = [Protein(**fields) for fields in json.loads(chunk)]
        return run_locally(recognize_each, recognizer, proteins, self.top)


@lru_cache(maxsize=1)
def _load(model: str, digest: str, params: tuple[tuple[str, Any], ...]) -> FoldRecognizer:
    """Load once in each process. A worker outlives a run, so ``digest`` tells a new file."""
    return FoldRecognizer.load(READY_MODELS.get(model, model), **dict(params))


@contextmanager
def use_cluster(address: str) -> Iterator[None]:
    """Send the block's parallel work to a Dask cluster."""
    require_extra("dask", "--scheduler", "distributed")
    from distributed import Client, KilledWorker

    # It would log tracebacks beside the error that is reported in one line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    with Client(address, timeout=10), parallel_config("dask", n_jobs=-1) as config:
        # Told of one worker, joblib would do the work here.
        count = config["backend"].effective_n_jobs
        config["backend"].effective_n_jobs = lambda n_jobs: max(2, count(n_jobs))
        try:
            yield
        except (KilledWorker, CancelledError) as error:
            raise OSError(f"The cluster at {address} gave up: {error}") from None


def run_chunks(
    task: Callable[[bytes], list[Answer]],
    chunks: Iterable[bytes],
    *,
    n_threads: int | None,
    total: int,
    done: int = 0,
) -> Generator[tuple[bytes, list[Answer]], None, None]:
    """Yield each chunk with its answers, in order. With no threads, the cluster works."""
    submit: Callable[..., Any]
    with ExitStack() as stack:
        if n_threads is None:
            from distributed import get_client

            submit = partial(get_client().submit, pure=False)
        else:
            pool = ThreadPoolExecutor(n_threads)
            stack.callback(pool.shutdown, wait=False, cancel_futures=True)
            submit = pool.submit
        progress = stack.enter_context(tqdm(total=total, initial=done, unit=" proteins", delay=2))
        # Not joblib's generator, which runs ahead of a slow reader without bound.
        started = ((chunk, submit(task, chunk)) for chunk in chunks)
        pending = deque(islice(started, _AHEAD * (n_threads or effective_n_jobs(-1))))
        while pending:
            chunk, future = pending.popleft()
            answers = future.result()
            yield chunk, answers
            progress.update(len(answers))
            pending.extend(islice(started, 1))
