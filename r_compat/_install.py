"""Install R, rpy2 and the reference packages from conda-forge."""

import asyncio
import sys
from importlib.resources import files
from pathlib import Path

from r_compat._errors import RUnavailableError
from r_compat._runtime import PREFIX_VARIABLE, completion_stamp, managed_prefix


def pinned_packages() -> list[str]:
    lines = files("r_compat").joinpath("packages.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def install() -> Path:
    """Bring the managed R up to the pinned versions, and return its folder."""
    prefix = managed_prefix()
    try:
        from filelock import FileLock
        from rattler import exceptions
    except ImportError as error:
        raise RUnavailableError(
            f"Installing R needs {error.name}. Install statmine with its `r` extra."
        ) from error

    packages = pinned_packages()
    stamp = completion_stamp(prefix)
    _claim_folder(prefix)
    with FileLock(prefix / "r_compat.lock"):
        if stamp.exists() and stamp.read_text(encoding="utf-8").split() == packages:
            return prefix
        print(f"Installing R into {prefix}: about 500 MB to download, 1.7 GB on disk.", flush=True)
        stamp.unlink(missing_ok=True)
        try:
            asyncio.run(_solve_and_link(packages, prefix))
        except (
            exceptions.GatewayError,
            exceptions.SolverError,
            exceptions.InstallerError,
        ) as error:
            raise RUnavailableError(f"R could not be installed: {error}") from error
        unfinished = stamp.with_suffix(".part")
        unfinished.write_text("\n".join(packages) + "\n", encoding="utf-8")
        unfinished.replace(stamp)
    return prefix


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


async def _solve_and_link(packages: list[str], prefix: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())
