"""``python -m r_compat setup | doctor``."""

import argparse
import sys
from pathlib import Path

from r_compat._doctor import diagnose, left_out_lines
from r_compat._errors import RUnavailableError
from r_compat._install import conda_name, install, read_packages
from r_compat._runtime import chosen_home
from r_compat._session import RSession


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m r_compat")
    commands = parser.add_subparsers(dest="command", required=True)
    setup = commands.add_parser("setup", help="install R, rpy2 and the reference packages")
    setup.add_argument("package", nargs="*", help="more R packages, such as lme4 or lme4=1.1_37")
    setup.add_argument("--file", type=Path, help="more packages, by conda-forge's names")
    commands.add_parser("doctor", help="say which R runs, or what is wrong with it")
    arguments = parser.parse_args()
    try:
        if arguments.command == "doctor":
            print(diagnose())
        else:
            _set_up(arguments.package, arguments.file)
    except RUnavailableError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run the same command to go on.")


def _set_up(packages: list[str], file: Path | None) -> None:
    prefix = install(list(map(conda_name, packages)), read_packages(file) if file else [])
    if home := chosen_home():
        print(f"R is installed in {prefix}, but {home} will run until you unset R_HOME.")
    else:
        with RSession() as r:
            print(f"{r('R.version.string')} is ready in {prefix}.")
    for line in left_out_lines(prefix):
        print(line)


if __name__ == "__main__":
    main()
