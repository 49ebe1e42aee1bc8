"""In the child process: pass on what R prints and draws while it is still running."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import IO

import numpy as np

from r_compat._wire import send

_SECONDS_BETWEEN = 0.05  # R writes a table cell by cell, which is too little for a message
_PNG_END = b"IEND\xaeB`\x82"


class Console:
    """`written` holds (stream, text) in order, and R draws its pages into `folder`."""

    def __init__(self, pipe: IO[bytes], folder: Path) -> None:
        self.written: list[tuple[str, str]] = []
        self.folder = folder
        self._pipe = pipe

    def take(self) -> list[tuple[str, str]]:
        """What has been written since the last time. R may go on appending."""
        pieces = self.written[:]
        del self.written[: len(pieces)]
        runs = groupby(pieces, key=lambda piece: piece[0])
        return [(stream, "".join(text for _, text in run)) for stream, run in runs]

    @contextmanager
    def streaming(self) -> Iterator[None]:
        done = threading.Event()

        def forward() -> None:
            while not done.wait(_SECONDS_BETWEEN):
                self._flush()

        thread = threading.Thread(target=forward, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            self._flush()

    def _flush(self) -> None:
        for stream, text in self.take():
            send(self._pipe, {"output": stream, "content": text})
        for page in sorted(self.folder.glob("page-*.png")):
            if (picture := page.read_bytes()).endswith(_PNG_END):
                page.unlink()
                send(self._pipe, {"output": "png", "content": np.frombuffer(picture, np.uint8)})
