"""Print pip constraints that hold each of statmine's dependencies at its declared minimum."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
print("\n".join(needed.replace(">=", "==") for needed in project["dependencies"]))
