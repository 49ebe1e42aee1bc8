"""Run the `run(r)` of each family's module, or of those named."""

import argparse
import importlib
import pkgutil

import benchmarks
from r_compat import RSession

families = [
    module.name
    for module in pkgutil.iter_modules(benchmarks.__path__)
    if not module.name.startswith("_")
]
parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("family", nargs="*", default=families, help=", ".join(families))
for family in parser.parse_args().family:
    print(f"\n## {family}\n", flush=True)
    with RSession() as session:
        importlib.import_module(f"benchmarks.{family}").run(session)
