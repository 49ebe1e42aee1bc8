"""R in IPython and Jupyter: ``%load_ext r_compat``."""

import keyword
import re
import sys
from dataclasses import dataclass, field
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import (
    Magics,
    line_cell_magic,
    magics_class,
    needs_local_scope,
    no_var_expand,
)
from IPython.display import Image, display

from r_compat._errors import RError
from r_compat._session import RSession, deliver
from r_compat._wire import Message
from statmine._rformat.encode import encode_inputs

_OPTION = re.compile(
    r"\s*(?:-([iowhr])|--(input|output|width|height|res))\s+([^\s,]+(?:\s*,\s*[^\s,]+)*)"
)
_SIZES = {"w": "width", "h": "height", "r": "res"}
_MOST_PIXELS = 10_000


@dataclass
class _Options:
    """`inputs` and `outputs` map the name that is assigned to the name that is read."""

    inputs: dict[str, str] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    plot: dict[str, int] = field(default_factory=lambda: {"width": 672, "height": 480, "res": 96})
    rest: str = ""


@magics_class
class RMagics(Magics):
    """One R for the notebook, started by the first cell that needs it."""

    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self.session = RSession()
        self._variables = shell.user_ns

    @no_var_expand
    @needs_local_scope
    @line_cell_magic("R")  # type: ignore[arg-type]
    def run(self, line: str, cell: str | None = None, local_ns: Any = None) -> Any:
        """Run R. ``%%R`` prints and plots as R's console does; ``%R code`` returns the value.

        -i a,b           Python variables to copy into R; ``-i r.name=python_name`` renames one
        -o a,b           R variables to copy back; ``-o python_name=r.name`` renames one
        -w, -h, -r       The plots' width and height in pixels, and their pixels per inch

        An interrupt stops R and keeps its variables. A second one ends an R that does not stop.
        """
        options = _read_options(line)
        if cell is not None and options.rest and not options.rest.startswith("#"):
            raise UsageError(
                f"%%R does not understand {options.rest!r}. It takes -i, -o, -w, -h and -r, each "
                "with a value; put commas between names, and R code on the lines below."
            )
        known = self._variables | (local_ns or {})
        if missing := [name for name in options.inputs.values() if name not in known]:
            raise UsageError(f"-i: Python has no variable `{missing[0]}`.")
        inputs = encode_inputs({new: known[old] for new, old in options.inputs.items()})
        settings = options.plot | {"echo": cell is not None, "outputs": [*options.outputs.values()]}
        code = options.rest if cell is None else cell
        try:
            value, *outputs = deliver(self.session.ask(code, inputs, cell=(settings, _show)))
        except RError as error:
            # Python's frames say nothing about a mistake in R.
            lines = [f"RError: {error}"]
            error._render_traceback_ = lambda: lines  # type: ignore[attr-defined]
            raise
        self._variables.update(zip(options.outputs, outputs, strict=True))
        return value


def _read_options(line: str) -> _Options:
    options, position = _Options(), 0
    while found := _OPTION.match(line, position):
        letter, value, position = (found[1] or found[2])[0], found[3], found.end()
        if letter in _SIZES:
            if not (value.isdecimal() and 0 < int(value) <= _MOST_PIXELS):
                raise UsageError(f"-{letter} is {value}; give 1 to {_MOST_PIXELS:,} pixels.")
            options.plot[_SIZES[letter]] = int(value)
            continue
        for item in map(str.strip, value.split(",")):
            new, _, old = item.partition("=")
            if not new or (letter == "o" and (not new.isidentifier() or keyword.iskeyword(new))):
                raise UsageError(f"-{letter}: `{new}` cannot be assigned. Write `name={item}`.")
            (options.inputs if letter == "i" else options.outputs)[new] = old or new
    options.rest = line[position:].strip()
    return options


def _show(message: Message) -> None:
    if message["output"] == "png":
        display(Image(message["content"].tobytes(), format="png"))
    else:
        stream = sys.stdout if message["output"] == "printed" else sys.stderr
        print(message["content"], end="", file=stream, flush=True)
