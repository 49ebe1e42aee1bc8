"""``python -m r_compat setup``."""

import argparse
import sys

from r_compat._errors import RUnavailableError
from r_compat._install import install
from r_compat._session import RSession


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m r_compat")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("setup", help="install R, rpy2 and the reference packages")
    parser.parse_args()
    try:
        prefix = install()
        with RSession() as r:
            print(f"{r('R.version.string')} is ready in {prefix}.")
    except RUnavailableError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
