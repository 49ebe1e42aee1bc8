"""Where each test's reference file lives, and which files no test claims."""

import contextlib
import hashlib
import re
from pathlib import Path

_LONGEST_NAME = 100


def reference_name(test: str) -> Path:
    """One file per test, so that parallel workers never write the same one."""
    module, _, name = test.partition("::")
    safe = re.sub(r"[^a-z0-9_.\[\]-]+", "_", name.lower())[:_LONGEST_NAME]
    if safe != name:  # names that differ only in case or punctuation must not share a file
        safe += "-" + hashlib.sha256(name.encode()).hexdigest()[:8]
    return Path(module).with_suffix("") / f"{safe}.json"


def find_orphans(root: Path, folder: Path, uses_r: dict[str, bool]) -> list[str]:
    """Files of deleted modules, and of collected modules that no longer have that test."""
    claimed = {reference_name(test) for test, uses in uses_r.items() if uses}
    collected = {reference_name(test).parent for test in uses_r}
    orphans = []
    for path in sorted(folder.rglob("*.json")):
        name = path.relative_to(folder)
        module_exists = (root / f"{name.parent}.py").exists()
        if name not in claimed and (name.parent in collected or not module_exists):
            orphans.append(path)
    return [str(path) for path in orphans if _is_reference(path)]


def _is_reference(path: Path) -> bool:
    """Another project may keep files of its own in a folder of that name."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        return bool(re.match(rb'{\s*"format": \d+,\s*"test":', file.read(100)))
    return False
