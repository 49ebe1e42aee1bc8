"""``python -m r_compat setup | doctor | port | covered | parity``."""

import argparse
import sys
from pathlib import Path
from typing import Any

from r_compat._doctor import diagnose, left_out_lines
from r_compat._errors import RUnavailableError
from r_compat._install import conda_name, install, read_packages
from r_compat._runtime import chosen_home
from r_compat._session import RSession
from statmine._core.errors import InputError


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m r_compat")
    commands = parser.add_subparsers(dest="command", required=True)
    setup = commands.add_parser("setup", help="install R, rpy2 and the reference packages")
    setup.add_argument("package", nargs="*", help="more R packages, such as lme4 or lme4=1.1_37")
    setup.add_argument("--file", type=Path, help="more packages, by conda-forge's names")
    commands.add_parser("doctor", help="say which R runs, or what is wrong with it")
    _add_porting(commands)
    arguments = parser.parse_args()
    try:
        if "run" in arguments:
            sys.exit(arguments.run(arguments))
        elif arguments.command == "doctor":
            print(diagnose())
        else:
            _set_up(arguments.package, arguments.file)
    except (RUnavailableError, InputError) as error:
        print(error, file=sys.stderr)
        sys.exit(2 if "run" in arguments else 1)  # there, 1 means that a call differs
    except KeyboardInterrupt:
        sys.exit("Interrupted." + " Run the same command to go on." * ("run" not in arguments))


def _add_porting(commands: Any) -> None:
    port = commands.add_parser("port", help="run an R script, and check its port call by call")
    port.add_argument("script", type=Path, help="an .R or .Rmd file, which will really be run")
    port.add_argument("--format", choices=["text", "json"], default="text")
    port.add_argument("--write", type=Path, metavar="DIR", help="save the Python, data and tests")
    port.add_argument("--overwrite", "--force", action="store_true", help="replace files in DIR")
    port.add_argument("--keep-going", action="store_true", help="go on after R's errors")
    port.add_argument("--repeats", type=int, default=3, help="checks of a call in a loop (3)")
    port.add_argument("--timeout", type=float, metavar="SECONDS", help="stop R after this long")
    port.set_defaults(run=_port)
    commands.add_parser("covered", help="list the R functions in the map").set_defaults(
        run=_covered
    )
    parity = commands.add_parser("parity", help="check the map on R's help-page examples")
    parity.add_argument("only", nargs="*", help="families, R packages, or package::name")
    parity.add_argument("--show", default="differs", help="the statuses to list, or all")
    parity.set_defaults(run=_parity)


def _port(arguments: argparse.Namespace) -> int:
    from r_compat._port.report import port

    keys = ("write", "overwrite", "keep_going", "repeats", "timeout")
    options = {key: getattr(arguments, key) for key in keys}
    report = port(arguments.script, **options)
    print(report.to_json() if arguments.format == "json" else report)
    if arguments.write:
        print(f"Wrote {arguments.write}. Test it with `pytest {arguments.write}`.", file=sys.stderr)
    return 1 if report.counts["differs"] else 2 if report.error else 0


def _covered(_: argparse.Namespace) -> None:
    from r_compat._map import covered

    print("\n".join(covered()))


def _parity(arguments: argparse.Namespace) -> int:
    from r_compat._port.parity import parity

    return 0 if parity(arguments.only, arguments.show.split(",")) else 1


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
