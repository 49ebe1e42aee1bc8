"""Install R, rpy2 and the reference packages from conda-forge."""

import asyncio
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from r_compat._errors import RUnavailableError
from r_compat._runtime import PREFIX_VARIABLE, completion_stamp, managed_prefix
from statmine._core.files import replacing

_ADDED, _LEFT_OUT = "r_compat-added.txt", "r_compat-left-out.txt"
_PACKAGE = re.compile(r"[a-z0-9][a-z0-9._-]*(=[a-z0-9._*-]+)?")
_ESSENTIAL = {"python", "rpy2", "numpy", "r-base"}


def wanted_packages(prefix: Path, more: Sequence[str] = ()) -> list[str]:
    """The pinned packages, then those that the user has added."""
    return read_packages(Path(__file__).with_name("packages.txt")) + _added(prefix, more)


def left_out_packages(prefix: Path) -> list[str]:
    """The wanted packages that could not be had for this platform."""
    return read_packages(prefix / _LEFT_OUT) if (prefix / _LEFT_OUT).exists() else []


def read_packages(path: Path) -> list[str]:
    """conda-forge's names, one a line."""
    try:
        lines = [line.strip() for line in path.read_text(encoding="utf-8").splitlines()]
    except (OSError, UnicodeError) as error:
        raise RUnavailableError(f"Cannot read the list of packages: {error}") from error
    return [_checked(line) for line in lines if line and not line.startswith("#")]


def conda_name(r_package: str) -> str:
    return "r-" + _checked(r_package).removeprefix("r-")


def _checked(package: str) -> str:
    if not _PACKAGE.fullmatch(package.lower()):
        raise RUnavailableError(f"{package!r} is not an R package, such as lme4 or lme4=1.1_37.")
    return package.lower()


def _added(prefix: Path, more: Sequence[str]) -> list[str]:
    packages = read_packages(prefix / _ADDED) if (prefix / _ADDED).exists() else []
    return list({package.partition("=")[0]: package for package in [*packages, *more]}.values())


def install(asked: Sequence[str] = (), optional: Sequence[str] = ()) -> Path:
    """Bring the managed R up to the pinned versions, add packages, and return its folder.

    Only the `asked` packages, and R itself, must be available; any other is left out if it is not.
    """
    try:
        from filelock import FileLock
        from rattler import exceptions
        from rattler import install as link
    except ImportError as error:
        raise RUnavailableError(
            f"Installing R needs {error.name}. Install statmine with its `r` extra."
        ) from error

    prefix, more = managed_prefix(), [*optional, *asked]
    _claim_folder(prefix)
    stamp = completion_stamp(prefix)
    with FileLock(prefix / "r_compat.lock"):
        packages = wanted_packages(prefix, more)
        done = stamp.exists() and read_packages(stamp) == packages
        if done and not set(asked) & set(left_out_packages(prefix)):
            return prefix
        size = "" if stamp.exists() else ": about 600 MB to download, 2 GB on disk"
        print(f"Installing into {prefix}{size}.", flush=True)
        required = [name for name in packages if name.partition("=")[0] in _ESSENTIAL]
        try:
            # The user's additions come last, and should win where they clash with a pin.
            records, left_out = _solve([*required, *asked], packages[::-1])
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
        _write_lines(prefix / _LEFT_OUT, sorted(left_out))
        _write_lines(stamp, packages)
    return prefix


def _solve(required: list[str], wanted: list[str]) -> tuple[list[Any], list[str]]:
    """What to install, and the `wanted` packages that cannot join those before them."""
    from rattler import Gateway, VirtualPackage, exceptions, solve

    options: dict[str, Any] = {"gateway": Gateway(), "virtual_packages": VirtualPackage.detect()}

    def records_for(packages: list[str]) -> list[Any]:
        return asyncio.run(solve(["conda-forge"], packages, **options))

    chosen, records, left_out, groups = required, records_for(required), [], [wanted]
    while groups:
        group = groups.pop()
        try:
            records, chosen = records_for(chosen + group), chosen + group
        except exceptions.SolverError:
            if half := len(group) // 2:
                groups += [group[half:], group[:half]]
            else:
                left_out += group
    return records, left_out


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
