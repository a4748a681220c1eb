"""The finished chunks of a run, kept beside its output until that is complete.

A line is a key, a checksum and the chunk's answers as JSON. The key is a digest of the
chunk's proteins and of all else that decides the rows, so stale rows are never found.
"""

from __future__ import annotations

import hashlib
import json
import os
import sys
import zlib
from typing import Self

from skfold.report import Answer
from skfold.utils import beside

if sys.platform != "win32":
    import fcntl


def _open_private(name: str, flags: int) -> int:
    return os.open(name, flags | getattr(os, "O_NOFOLLOW", 0), 0o600)


def _checksum(text: bytes) -> bytes:
    return b"%08x" % zlib.crc32(text)


class Journal:
    """Answers by chunk, on disk. It is removed when its block ends well."""

    def __init__(self, output: str, settings: str) -> None:
        self.output, self.path = output, beside(output, "resume")
        self._settings = settings.encode()
        self._offsets: dict[bytes, int] = {}

    def __enter__(self) -> Self:
        self._file = open(self.path, "a+b", opener=_open_private)
        self._lock()
        self._file.seek(0)
        offset = 0
        for line in self._file:
            key, _, rest = line.rstrip(b"\n").partition(b" ")
            checksum, _, text = rest.partition(b" ")
            if text and checksum == _checksum(text):  # A kill may have torn the line.
                self._offsets[key] = offset + len(key) + len(checksum) + 2
            offset += len(line)
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self._file.close()
        if error is None or not self._offsets:
            self.path.unlink(missing_ok=True)

    def __contains__(self, chunk: bytes) -> bool:
        return self._key(chunk) in self._offsets

    def __getitem__(self, chunk: bytes) -> list[Answer]:
        self._file.seek(self._offsets[self._key(chunk)])
        return [Answer(*answer) for answer in json.loads(self._file.readline())]

    def __setitem__(self, chunk: bytes, answers: list[Answer]) -> None:
        key, text = self._key(chunk), json.dumps(answers).encode()
        # The line break comes first, to end any torn line.
        self._file.write(b"\n%b %b %b" % (key, _checksum(text), text))
        self._file.flush()
        self._offsets[key] = os.lseek(self._file.fileno(), 0, os.SEEK_CUR) - len(text)

    def _key(self, chunk: bytes) -> bytes:
        return hashlib.sha256(self._settings + chunk).hexdigest().encode()

    def _lock(self) -> None:
        try:
            if sys.platform != "win32":
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._file.close()
            raise ValueError(
                f"Another run is writing {self.output}: wait for it, or choose another name."
            ) from None
        except OSError:
            pass  # Some network disks have no locks. Two runs then only repeat work.
