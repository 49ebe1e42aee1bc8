"""Find an R to run: the managed one if it is installed, otherwise the user's own."""

import os
import shutil
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_cache_path

from r_compat._errors import RUnavailableError

PREFIX_VARIABLE = "STATMINE_R_PREFIX"


@dataclass(frozen=True)
class Runtime:
    """A Python that has rpy2, and the environment in which it finds R."""

    python: Path
    environment: dict[str, str]


def managed_prefix() -> Path:
    """The folder of the managed R."""
    chosen = os.environ.get(PREFIX_VARIABLE)
    return Path(chosen).expanduser().absolute() if chosen else user_cache_path("statmine") / "r"


def completion_stamp(prefix: Path) -> Path:
    """The file that lists what a finished installation holds; an interrupted one has none."""
    return prefix / "r_compat-packages.txt"


def find_runtime() -> Runtime:
    prefix = managed_prefix()
    if completion_stamp(prefix).exists():
        return Runtime(prefix / "bin" / "python", _isolated_environment(prefix))
    if find_spec("rpy2") and (os.environ.get("R_HOME") or shutil.which("R")):
        return Runtime(Path(sys.executable), dict(os.environ))
    raise RUnavailableError(
        f"R is not installed: {prefix} holds no managed R, and this Python has no R with rpy2. "
        "Run `python -m r_compat setup`."
    )


def _isolated_environment(prefix: Path) -> dict[str, str]:
    """The user's environment without their R profile, libraries, Python settings or locale."""
    personal = ("R_", "RPY2_", "PYTHON", "LC_", "LANG", "LD_LIBRARY_PATH")
    library = str(prefix / "lib" / "R" / "library")
    return {name: value for name, value in os.environ.items() if not name.startswith(personal)} | {
        "PATH": os.pathsep.join([str(prefix / "bin"), os.environ.get("PATH", os.defpath)]),
        "R_HOME": str(prefix / "lib" / "R"),
        "R_LIBS_USER": library,
        "R_LIBS_SITE": library,
        "R_PROFILE_USER": os.devnull,
        "R_ENVIRON_USER": os.devnull,
        "PYTHONNOUSERSITE": "1",
        "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
        "R_ICU_LOCALE": "en_US",
        "TZ": "UTC",
    }
