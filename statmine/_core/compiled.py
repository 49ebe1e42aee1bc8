"""How statmine compiles its hot loops."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast, overload

import numba
import numpy as np
from numba.core import event
from numba.extending import intrinsic
from numpy.typing import NDArray

from statmine._core.interrupts import Interruptible
from statmine._core.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile at the first call, cache on disk, release the GIL, and divide as NumPy does."""
    if function is None:
        return partial(kernel, **options)
    # Nothing calls a kernel from C, and the wrapper for that costs compile time.
    defaults: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = numba.njit(function, **defaults | options)
    with suppress(RuntimeError):  # neither the installation nor the home folder is writable
        compiled._cache = KernelCache(function)
    compiled.__class__ = Interruptible
    return compiled


def can_cache() -> bool:
    """Whether some folder for compiled code can be written to."""
    return isinstance(kernel(can_cache)._cache, KernelCache)  # type: ignore[attr-defined]


# Counting references to arrays lengthens both compiling and short calls. A kernel that does without
# it can neither allocate an array nor return one.
NO_ALLOCATION: dict[str, Any] = {"_nrt": False}
# The wrapper through which Python calls a kernel takes longer to compile than most kernels do.
NO_WRAPPER: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def entry_point(function: Function) -> Function:
    """A kernel that Python calls. It allocates nothing."""
    return kernel(**NO_ALLOCATION)(function)


def inner(function: Function) -> Function:
    """A kernel that only kernels may call, and that is cached in them. It allocates nothing."""
    options = NO_ALLOCATION | NO_WRAPPER
    return cast(Function, numba.njit(function, error_model="numpy", **options))


def _count_ones(context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


# Inside a kernel, the number of set bits in a word, as one machine instruction.
count_ones: Any = intrinsic(_count_ones)


def read_only(array: Any, dtype: Any = np.float64) -> NDArray[Any]:
    """A contiguous, read-only view: numba would compile a kernel again for each other layout."""
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


class _CompileNotice(event.Listener):
    """Says once why the first call is slow. Loading from the cache raises no such event."""

    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].__module__.startswith("statmine."):
            self.given = True
            print("statmine: compiling for this machine; cached where possible.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        """The start is all that needs explaining."""


event.register("numba:compile", _CompileNotice())
