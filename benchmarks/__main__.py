"""Run the `run(r)` of each family's module, or of those named."""

import argparse
import importlib
import pkgutil

import benchmarks
from benchmarks import everything
from r_compat import RSession

families = [
    module.name
    for module in pkgutil.iter_modules(benchmarks.__path__)
    if not module.name.startswith("_")
]
parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("family", nargs="*", default=families, help=", ".join(families))
parser.add_argument(
    "--only",
    nargs="+",
    default=list(everything.CASES),
    metavar="NAME",
    help="the part of `everything` to run: packages or functions, such as tree or cluster.pam",
)
arguments = parser.parse_args()
if unknown := set(arguments.family) - set(families) | set(arguments.only) - everything.NAMES:
    parser.error(f"there is no benchmark of {', '.join(sorted(unknown))}")

for family in arguments.family:
    with RSession() as session:
        if family == "everything":
            everything.run(session, arguments.only)
        else:
            print(f"\n## {family}\n", flush=True)
            importlib.import_module(f"benchmarks.{family}").run(session)
