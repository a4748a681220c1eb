"""What a command says on standard error."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def say(kind: str, message: object) -> None:
    """Print a message as one line."""
    print(f"skfold: {kind}: {' '.join(str(message).split())}", file=sys.stderr)


@contextmanager
def if_interrupted(note: Callable[[], str | None]) -> Iterator[None]:
    """Add to the message of an interruption in the block: what is kept, or what is not."""
    try:
        yield
    except KeyboardInterrupt as interruption:
        if text := note():
            interruption.add_note(text)
        raise


def cache_note(is_used: bool) -> str | None:
    """Say that embeddings are kept, if they are."""
    return "embeddings made so far are in the cache" if is_used else None
