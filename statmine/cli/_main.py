"""Parse, read, analyse, write; and turn every error into one line."""

import argparse
import io
import re
import sys
import warnings
from collections.abc import Sequence

from statmine import EstimateWarning, StatmineError
from statmine.cli._arguments import parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the ``statmine`` command, and return its exit status.

    Parameters
    ----------
    argv
        Its arguments; by default those of this process.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        # An ASCII locale is nearly always one that was never set.
        encoding = "utf-8" if sys.stdout.encoding == "ascii" else None
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    arguments = argparse.Namespace()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", EstimateWarning)
            warnings.showwarning = lambda message, *_, **__: _say("warning", message, arguments)
            _run(parser().parse_args(argv, arguments))
    except StatmineError as error:
        _say("error", error, arguments)
        return 2
    except MemoryError:
        _say("error", "there is not enough memory for this analysis.", arguments)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as after `| head`, where other programs end quietly on SIGPIPE
        return 141
    return 0


def _run(arguments: argparse.Namespace) -> None:
    if arguments.command == "compile":
        from statmine.cli._warm_up import compile_all

        compile_all()
        return
    from statmine.cli import _commands, _data, _output

    _output.check_targets(arguments)
    _output.write(
        _commands.COMMANDS[arguments.command](_data.read(arguments), arguments), arguments
    )


def _say(kind: str, message: object, arguments: argparse.Namespace) -> None:
    """One line, with Python's argument names as this command spells them."""

    def as_flag(match: re.Match[str]) -> str:
        return "--" + match[1].replace("_", "-") if match[1] in vars(arguments) else match[0]

    text = re.sub(r"`(\w+)`", as_flag, " ".join(str(message).split()))
    text = re.sub(
        r"in this line: data\[(.*?)\] = .*categories=\[(.*)\], ordered=True\)",
        lambda match: f"as in --order {match[1]}={match[2].replace(', ', ',')}",
        text,
    )
    text = re.sub(
        r"Leave it out, or score its levels .*labels=False\)`",
        "Leave it out, or give --no-labels for the file's own codes",
        text,
    )
    print(f"statmine: {kind}: {text}", file=sys.stderr)
