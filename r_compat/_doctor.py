"""Find the first thing that is wrong with the R installation, and say how to mend it."""

import shutil

from r_compat._errors import RError, RUnavailableError
from r_compat._install import wanted_packages
from r_compat._runtime import PREFIX_VARIABLE, completion_stamp, find_runtime, managed_prefix
from r_compat._session import RSession

_SETUP = "Run `python -m r_compat setup`."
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
    """What works; or RUnavailableError with what does not."""
    prefix = managed_prefix()
    stamp, reinstall = completion_stamp(prefix), f"Delete {prefix}. {_SETUP}"
    if " " in str(prefix):
        raise RUnavailableError(
            f"R cannot start from {prefix}. Set {PREFIX_VARIABLE}, with no space."
        )
    if (prefix / "conda-meta").exists() and not stamp.exists():
        free = shutil.disk_usage(prefix).free / 1e9
        raise RUnavailableError(
            f"The installation in {prefix} was interrupted ({free:.1f} GB are free). {_SETUP}"
        )
    runtime, managed = find_runtime(), stamp.exists()
    wanted = wanted_packages(prefix) if managed else []
    if managed and stamp.read_text(encoding="utf-8").split() != wanted:
        raise RUnavailableError(f"{prefix} has other versions than statmine pins. {_SETUP}")
    names = [name[2:].partition("=")[0] for name in wanted if name.startswith("r-")]
    remedy = reinstall if managed else f"Mend your own R and rpy2, or use a managed R. {_SETUP}"
    try:
        with RSession(timeout=300) as r:
            version = r("R.version.string")
            broken = r(_BROKEN_PACKAGES, names=[name for name in names if name != "base"])
            collates = list(r("sort(c('B', 'a'))")) == ["a", "B"]
    except (RError, RUnavailableError) as error:
        raise RUnavailableError(f"{error}\n{remedy}") from None
    if broken:
        faults = "\n".join(
            f"The R package {name} does not load: {why}" for name, why in broken.items()
        )
        raise RUnavailableError(f"{faults}\n{remedy}")
    if not collates:
        raise RUnavailableError("R sorts text by code point. Start it in an English UTF-8 locale.")
    return f"{version} works, through {runtime.python}."
