"""Compiled kernels on disk: never stale, and never the cause of an error.

numba keys a kernel on its own file, but the machine code holds every kernel and constant that it
uses, and pip leaves the cache in place when it upgrades. So the key here is the whole package.
"""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.serialize import dumps
from numba.core.sigutils import normalize_signature

_PACKAGE = Path(__file__).parents[1]
_MODULES = sorted(map(str, _PACKAGE.rglob("*.py")))


def _source_digest() -> str:
    """Of every module, and so of the version too."""
    digest = hashlib.sha256()
    for module in _MODULES:
        with suppress(OSError):  # an editor's lock file can be a link to nowhere
            with open(module, "rb", buffering=0) as file:
                source = file.read()
            digest.update(f"{module.removeprefix(str(_PACKAGE))}\0{len(source)}\0".encode())
            digest.update(source)
    return digest.hexdigest()[:16]


_LOADED_SOURCE = _source_digest()


class KernelCache(FunctionCache):
    """Raises RuntimeError if no folder can be written to."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(
            self.cache_path,
            f"{self._impl.filename_base}.{_LOADED_SOURCE}",
            self._impl.locator.get_source_stamp(),
        )

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # A running process tells overloads apart by their arguments alone, and so saves only one.
        return super()._index_key(normalize_signature(sig)[0], codegen)

    def save_overload(self, sig: Any, data: Any) -> None:
        # After an edit or an upgrade, this process may hold a mixture of old and new modules.
        if _source_digest() == _LOADED_SOURCE:
            with suppress(OSError):  # such as a full disk
                _remove_old_files(self.cache_path)
                super().save_overload(sig, data)


@cache
def _remove_old_files(folder: str) -> None:
    for file in [*Path(folder).glob("*.nb[ic]"), *_PACKAGE.rglob("*.nb[ic]")]:
        if _LOADED_SOURCE not in file.name:
            with suppress(OSError):
                file.unlink()


class _CheckedFiles(IndexDataCacheFile):
    """Whatever cannot be shown to be the code that was saved under a key counts as absent.

    Two processes that compile at once can give one file name to two signatures, and damaged
    machine code would crash, so each file holds its key and a checksum.
    """

    def save(self, key: Any, data: Any) -> None:
        payload = dumps((key, data))
        super().save(key, (hashlib.sha256(payload).digest(), payload))

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # unpickling a damaged file can raise anything
            checksum, payload = super().load(key)
            if hashlib.sha256(payload).digest() == checksum:
                saved_key, data = pickle.loads(payload)
                return data if saved_key == key else None
        return None

    def _load_index(self) -> dict[Any, str]:
        with suppress(Exception):
            return dict(super()._load_index())
        return {}
