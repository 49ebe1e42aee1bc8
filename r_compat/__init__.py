"""Ask real R from Python, and test a port against its answers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from r_compat._compare import CLOSED_FORM, EXACT, Tolerance, assert_matches
    from r_compat._errors import RError, RUnavailableError, RWarning
    from r_compat._session import RSession
    from r_compat.porting import port

__all__ = [
    "CLOSED_FORM",
    "EXACT",
    "RError",
    "RSession",
    "RUnavailableError",
    "RWarning",
    "Tolerance",
    "assert_matches",
    "port",
]


def load_ipython_extension(shell: Any) -> None:
    """``%load_ext r_compat`` adds the magics ``%%R`` and ``%R``."""
    from r_compat._magic import RMagics

    shell.register_magics(RMagics)


def __getattr__(name: str) -> Any:
    # Lazy, because every pytest run imports the plugin and the child process has no pandas.
    if name in __all__:
        for module in ("_errors", "_compare", "_session", "porting"):
            if hasattr(home := import_module(f"r_compat.{module}"), name):
                return getattr(home, name)
    raise AttributeError(f"module 'r_compat' has no attribute {name!r}")
