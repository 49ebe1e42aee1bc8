"""Find an R to run: the one that R_HOME names, or else the managed one, or else the user's own."""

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
    origin: str  # why this R was chosen
    managed: bool = False


def managed_prefix() -> Path:
    """The folder of the managed R."""
    chosen = os.environ.get(PREFIX_VARIABLE)
    return Path(chosen).expanduser().absolute() if chosen else user_cache_path("statmine") / "r"


def completion_stamp(prefix: Path) -> Path:
    """The file that lists what a finished installation holds; an interrupted one has none."""
    return prefix / "r_compat-packages.txt"


def chosen_home() -> Path | None:
    """The R that the user has asked for, unless that is the managed one."""
    home = os.environ.get("R_HOME")
    if not home or Path(home).resolve() == (managed_prefix() / "lib" / "R").resolve():
        return None
    return Path(home)


def find_runtime() -> Runtime:
    prefix = managed_prefix()
    installed, python = completion_stamp(prefix).exists(), prefix / "bin" / "python"
    if home := chosen_home():
        origin = f"the R that R_HOME names, {home}"
        if not (home / "library" / "base").is_dir():
            raise RUnavailableError(f"R_HOME is {home}, which holds no R. Correct or unset it.")
        if find_spec("rpy2"):
            return Runtime(Path(sys.executable), dict(os.environ), origin)
        if not installed:
            raise RUnavailableError(f"To run {origin}, this Python needs rpy2. Install it.")
        # The managed rpy2 is built against the managed R, but in this mode it loads others.
        environment = _without(("PYTHON",)) | {"RPY2_CFFI_MODE": "ABI", "PYTHONNOUSERSITE": "1"}
        return Runtime(python, environment, f"{origin}; before 4.5 it needs your own rpy2")
    if installed:
        return Runtime(python, _isolated_environment(prefix), f"the managed R in {prefix}", True)
    if find_spec("rpy2") and (program := shutil.which("R")):
        return Runtime(Path(sys.executable), dict(os.environ), f"the R on your PATH, {program}")
    raise RUnavailableError(
        f"R is not installed: {prefix} holds no managed R, and this Python has no R with rpy2. "
        "Run `python -m r_compat setup`."
    )


def _without(prefixes: tuple[str, ...]) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(prefixes)}


def _isolated_environment(prefix: Path) -> dict[str, str]:
    """The user's environment without their R profile, libraries, Python settings or locale."""
    library = str(prefix / "lib" / "R" / "library")
    return _without(("R_", "RPY2_", "PYTHON", "LC_", "LANG", "LD_LIBRARY_PATH")) | {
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
