"""``python -m r_compat setup | doctor``."""

import argparse
import sys

from r_compat._doctor import diagnose
from r_compat._errors import RUnavailableError
from r_compat._install import install
from r_compat._session import RSession


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m r_compat")
    commands = parser.add_subparsers(dest="command", required=True)
    setup = commands.add_parser("setup", help="install R, rpy2 and the reference packages")
    setup.add_argument("package", nargs="*", help="more R packages, such as lme4 or lme4=1.1_37")
    commands.add_parser("doctor", help="explain what is wrong with the installation")
    arguments = parser.parse_args()
    try:
        if arguments.command == "doctor":
            print(diagnose())
        else:
            prefix = install(arguments.package)
            with RSession() as r:
                print(f"{r('R.version.string')} is ready in {prefix}.")
    except RUnavailableError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run the same command to go on.")


if __name__ == "__main__":
    main()
