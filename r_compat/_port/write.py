"""``--write``: the Python of a port, its inputs, R's answers, and a test that needs no R."""

import ast
import gzip
import re
import textwrap
from pathlib import Path

from r_compat._port.call import Call
from r_compat._port.check import Checked, Checker
from statmine._core.errors import InputError, listing
from statmine._core.files import replacing
from statmine._rformat.form import Form
from statmine._rformat.serialize import serialize

_MODULE = '''"""The statistical calls of an R script, in statmine.

Each input is the table or vector that R had at that call. To port the wrangling too, build an
input with pandas, and test it against the saved one with `r_compat.assert_matches`.
"""

from pathlib import Path

{imports}

data_folder = Path(__file__).parent / {data!r}
'''
_TESTS = '''"""Tests of the port against the answers that R gave. They need no R."""

import runpy
import warnings
from pathlib import Path

import pytest

from r_compat import assert_matches
from r_compat.porting import recorded

HERE = Path(__file__).parent
ANSWERS = HERE / {answers!r}


@pytest.fixture(scope="module")
def port():
    with warnings.catch_warnings(action="ignore"):
        return runpy.run_path(str(HERE / {module!r}))


def test_the_port_runs(port):
    assert port.keys() >= {names}
'''


def _paths(folder: Path, script: Path) -> list[Path]:
    """The module, its tests, its inputs and R's answers. Several scripts can share a folder."""
    stem = re.sub(r"\W", "_", script.stem, flags=re.ASCII)
    # A module called stats.py or random.py would hide the library of that name.
    names = [f"{stem}_port.py", f"test_{stem}_port.py", f"{stem}_data", f"{stem}_answers"]
    return [folder / name for name in names]


def check_folder(folder: Path, script: Path, overwrite: bool) -> None:
    if not next(path for path in (folder, *folder.absolute().parents) if path.exists()).is_dir():
        raise InputError(f"{str(folder)!r} is not a folder. Name another one to write to.")
    taken = [path.name for path in _paths(folder, script) if path.exists() or path.is_symlink()]
    if taken and not overwrite:
        raise InputError(
            f"{str(folder)!r} already has {listing(taken)}. "
            "Name another folder, or ask for them to be replaced with --overwrite."
        )


def write_port(folder: Path, script: Path, checker: Checker) -> None:
    module, tests, data, answers = _paths(folder, script)
    for path in (data, answers):
        path.mkdir(parents=True, exist_ok=True)
    done = list(checker.done.values())
    source, inputs = _module(checker, data.name)
    for name in inputs:
        _save(checker.program.inputs[name], data / f"{name}.rds")
    for name, content in checker.program.files.items():
        with replacing(data / name) as draft:
            draft.write_bytes(content)
    tested = [one for one in done if one.is_testable]
    for call in {call for one in tested for call in _with_origins(one.call)}:
        for stale in answers.glob(f"{call.id}_line*.rds"):  # origins are found by their number
            stale.unlink()
        _save(call.record, answers / _answer_name(call))
    names = _set_of([one.name for one in done if one.name and not one.only_shows])
    head = _TESTS.format(answers=answers.name, module=module.name, names=names)
    for path, text in ((module, source), (tests, head + "".join(map(_test, tested)))):
        with replacing(path) as draft:
            draft.write_text(text, "utf-8")


def _set_of(names: list[str]) -> str:
    listed = textwrap.indent(textwrap.fill(", ".join(map(repr, names)), 90), " " * 8)
    return f"{{\n{listed}\n    }}" if names else '{"data_folder"}'


def _module(checker: Checker, data: str) -> tuple[str, list[str]]:
    program, blocks = checker.program, []
    loaded: list[str] = []
    for one in checker.done.values():
        if one.call.turn > 1 and not one.name:
            continue
        lines = _comment(f"{one.call.file}, line {one.call.line}: {one.call.text}")
        if one.verdict.status != "agrees":
            lines += _comment(f"{one.verdict.status}: {' '.join(one.verdict.notes)}")
        if one.name:
            used = [
                node.id for node in ast.walk(ast.parse(one.python)) if isinstance(node, ast.Name)
            ]
            for name in dict.fromkeys(used):
                if name in program.inputs and name not in loaded:
                    loaded.append(name)
                    lines.append(f'{name} = read_rds(data_folder / "{name}.rds")')
            lines.append(one.python if one.only_shows else f"{one.name} = {one.python}")
        blocks.append("\n".join(lines))
    imports = [program.imports[name] for name in program.modules]
    imports = sorted([*imports, "from statmine.io import read_rds"], key=lambda x: (x[0] == "f", x))
    head = _MODULE.format(imports="\n".join(imports), data=data)
    return "\n".join([head, *(f"{block}\n" for block in blocks)]), loaded


def _comment(text: str) -> list[str]:
    """No character of the user's can end the comment."""
    plain = "".join(letter if letter.isprintable() else " " for letter in text)
    return textwrap.wrap(
        " ".join(plain.split()), 100, initial_indent="# ", subsequent_indent="#   ", max_lines=8
    )


def _test(one: Checked) -> str:
    mark = ""
    if one.verdict.status == "differs":
        mark = f"@pytest.mark.xfail(strict=True, reason={one.verdict.notes[0]!r})\n"
    return (
        f"\n\n{mark}def test_{one.call.id}_line_{one.call.line}_{one.name}(port):\n"
        f'    assert_matches(port["{one.name}"], recorded(ANSWERS / "{_answer_name(one.call)}"))\n'
    )


def _answer_name(call: Call) -> str:
    return f"{call.id}_line{call.line}.rds"


def _with_origins(call: Call) -> list[Call]:
    return [call, *(earlier for origin in call.origins for earlier in _with_origins(origin))]


def _save(form: Form, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_bytes(gzip.compress(b"".join(serialize(form)), 3, mtime=0))
