"""Write a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from statmine._core.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """A temporary path to write to, which takes the place of `path` if no error occurs."""
    target = Path(path).expanduser().resolve()
    # The suffix stays, because writers choose a format by it.
    draft = target.parent / f".{secrets.token_hex(8)}{target.suffix}"
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {os.fspath(path)!r}: {error.strerror or error}.") from error
    finally:
        if draft.exists():
            draft.unlink()
