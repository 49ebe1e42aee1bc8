"""Find the first thing that is wrong with the R installation, and say how to mend it."""

import shutil
from pathlib import Path

from r_compat._errors import RError, RUnavailableError
from r_compat._install import left_out_packages, read_packages, wanted_packages
from r_compat._runtime import (
    PREFIX_VARIABLE,
    chosen_home,
    completion_stamp,
    find_runtime,
    managed_prefix,
)
from r_compat._session import RSession

_SETUP = "Run `python -m r_compat setup`."
_NOT_LOADABLE = {"base", "recommended"}
_BROKEN_PACKAGES = """
present <- list.files(.libPaths())
fault <- function(name) {
  found <- present[tolower(present) == name]
  if (!length(found)) return("it is not installed")
  tryCatch({ suppressMessages(loadNamespace(found[1])); "" }, error = conditionMessage)
}
Filter(nzchar, suppressWarnings(sapply(names, fault, simplify = FALSE)))
"""


def diagnose() -> str:
    """Which R runs; or RUnavailableError with what does not work."""
    prefix = managed_prefix()
    if not chosen_home():
        _check_folder(prefix)
    runtime = find_runtime()
    names, remedy = [], f"Mend your own R and rpy2, or unset R_HOME for a managed R. {_SETUP}"
    if runtime.managed:
        present = set(wanted_packages(prefix)) - set(left_out_packages(prefix))
        names = [name[2:].partition("=")[0] for name in sorted(present) if name.startswith("r-")]
        remedy = f"Delete {prefix}. {_SETUP}"
    try:
        with RSession(timeout=300) as r:
            version = r("R.version.string")
            broken = r(
                _BROKEN_PACKAGES, names=[name for name in names if name not in _NOT_LOADABLE]
            )
            collates = list(r("sort(c('B', 'a'))")) == ["a", "B"]
    except (RError, RUnavailableError) as error:
        raise RUnavailableError(f"{error}\n{remedy}") from None
    if broken:
        faults = "\n".join(
            f"The R package {name} does not load: {why}" for name, why in broken.items()
        )
        raise RUnavailableError(f"{faults}\n{remedy}")
    if not collates:
        raise RUnavailableError(
            f"R sorts text by code point ({runtime.origin}). Start it in an English UTF-8 locale."
        )
    verdict = f"{version} works: {runtime.origin}, through {runtime.python}."
    return "\n".join([verdict, *(left_out_lines(prefix) if runtime.managed else [])])


def left_out_lines(prefix: Path) -> list[str]:
    return [
        f"{package} is left out: conda-forge has no build that fits this platform and the rest."
        for package in left_out_packages(prefix)
    ]


def _check_folder(prefix: Path) -> None:
    stamp = completion_stamp(prefix)
    if " " in str(prefix):
        raise RUnavailableError(
            f"R cannot start from {prefix}. Set {PREFIX_VARIABLE}, with no space."
        )
    if (prefix / "conda-meta").exists() and not stamp.exists():
        free = shutil.disk_usage(prefix).free / 1e9
        raise RUnavailableError(
            f"The installation in {prefix} was interrupted ({free:.1f} GB are free). {_SETUP}"
        )
    if stamp.exists() and read_packages(stamp) != wanted_packages(prefix):
        raise RUnavailableError(f"{prefix} has other versions than statmine pins. {_SETUP}")
