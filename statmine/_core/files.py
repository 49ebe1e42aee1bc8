"""Write a file whole or not at all."""

import os
import re
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from statmine._core.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]

# These can lead to a plain file that the shell has opened, perhaps to append to it.
_DESCRIPTOR = re.compile(r"/dev/std(out|err)|/(dev|proc/\w+)/fd/\d+")


def check_writable(path: FilePath) -> None:
    """Replacing a file needs only the folder's permission, so ask for the file's own."""
    target = Path(path).expanduser()
    with _naming(path):
        if target.is_dir():
            raise OSError("it is a folder")
        if target.exists() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
            raise OSError("it is read-only")


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """A temporary path to write to, which takes the place of `path` if no error occurs.

    A pipe or a device stays in its place, and is sent the finished content.
    """
    check_writable(path)
    target = Path(path).expanduser()
    with _naming(path):
        is_stream = _DESCRIPTOR.fullmatch(os.path.abspath(target)) or (
            target.exists() and not stat.S_ISREG(target.stat().st_mode)
        )
        yield from _through_stream(target) if is_stream else _in_place_of(target.resolve())


def _in_place_of(target: Path) -> Iterator[Path]:
    # The suffix stays, because writers choose a format by it.
    draft = target.parent / f".{secrets.token_hex(8)}{target.suffix}"
    draft.touch(0o600 if target.exists() else 0o666)  # a private file's draft is private too
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _through_stream(target: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield (draft := Path(folder, target.name))
        with draft.open("rb") as content, target.open("ab") as stream:
            shutil.copyfileobj(content, stream)


@contextmanager
def _naming(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {os.fspath(path)!r}: {error.strerror or error}.") from error
