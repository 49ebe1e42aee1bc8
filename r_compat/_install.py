"""Install R, rpy2 and the reference packages from conda-forge."""

import asyncio
import re
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from r_compat._errors import RUnavailableError
from r_compat._runtime import PREFIX_VARIABLE, completion_stamp, managed_prefix
from statmine._core.files import replacing

_ADDED = "r_compat-added.txt"
_PACKAGE = re.compile(r"[a-z0-9][a-z0-9._-]*(=[a-z0-9._*-]+)?")


def wanted_packages(prefix: Path, more: Sequence[str] = ()) -> list[str]:
    """The pinned packages, then those that the user has added."""
    lines = files("r_compat").joinpath("packages.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")] + _added(prefix, more)


def _added(prefix: Path, more: Sequence[str]) -> list[str]:
    record = prefix / _ADDED
    packages = record.read_text(encoding="utf-8").split() if record.exists() else []
    for package in more:
        if not _PACKAGE.fullmatch(package.lower()):
            raise RUnavailableError(
                f"{package!r} is not an R package, such as lme4 or lme4=1.1_37."
            )
        packages.append("r-" + package.lower().removeprefix("r-"))
    return list({package.partition("=")[0]: package for package in packages}.values())


def install(more: Sequence[str] = ()) -> Path:
    """Bring the managed R up to the pinned versions, add `more` packages, and return its folder."""
    try:
        from filelock import FileLock
        from rattler import VirtualPackage, exceptions, solve
        from rattler import install as link
    except ImportError as error:
        raise RUnavailableError(
            f"Installing R needs {error.name}. Install statmine with its `r` extra."
        ) from error

    prefix = managed_prefix()
    _claim_folder(prefix)
    stamp = completion_stamp(prefix)
    with FileLock(prefix / "r_compat.lock"):
        packages = wanted_packages(prefix, more)
        if stamp.exists() and stamp.read_text(encoding="utf-8").split() == packages:
            return prefix
        size = "" if stamp.exists() else ": about 600 MB to download, 2 GB on disk"
        print(f"Installing into {prefix}{size}.", flush=True)
        try:
            platform = VirtualPackage.detect()
            records = asyncio.run(solve(["conda-forge"], packages, virtual_packages=platform))
            # Only now, so that asking for a package that does not exist breaks nothing.
            _write_lines(prefix / _ADDED, _added(prefix, more))
            stamp.unlink(missing_ok=True)
            asyncio.run(link(records, prefix, show_progress=sys.stderr.isatty()))
        except (
            exceptions.GatewayError,
            exceptions.SolverError,
            exceptions.InstallerError,
        ) as error:
            raise RUnavailableError(f"The installation failed: {error}") from error
        _write_lines(stamp, packages)
    return prefix


def _write_lines(path: Path, lines: list[str]) -> None:
    with replacing(path) as draft:
        draft.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _claim_folder(prefix: Path) -> None:
    if sys.platform == "win32":
        raise RUnavailableError("The managed R needs Linux or macOS. Install R and rpy2 yourself.")
    if " " in str(prefix):
        raise RUnavailableError(
            f"R cannot start from a path with a space: {prefix}. "
            f"Set {PREFIX_VARIABLE} to a folder without one."
        )
    # The installer removes what it did not ask for, so it must never adopt someone else's folder.
    owner = prefix / "r_compat.owner"
    if not owner.exists() and prefix.exists() and any(prefix.iterdir()):
        raise RUnavailableError(
            f"{prefix} holds other files. Set {PREFIX_VARIABLE} to a new or empty folder."
        )
    prefix.mkdir(parents=True, exist_ok=True)
    owner.touch()
