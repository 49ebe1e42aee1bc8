"""The part of lavaan's model syntax that a confirmatory factor analysis needs."""

import math
import re
from dataclasses import dataclass, replace
from itertools import pairwise

from statmine._core.errors import InputError

LOADING, COVARIANCE = "=~", "~~"

_NAME = re.compile(r"(?!\d)[\w.]+|`[^`]+`")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_OPERATOR = re.compile(r"=~|~\*~|~~|<~|:=|==|\|~|[~<>|:%]")
_PLUS = re.compile(r"(?<![\s*(+]\d[eE])(?<!\.\d[eE])\+(?![^(]*\))")
_REFUSED = {
    "~": "Regressions and intercepts (`~`)",
    "~*~": "Scale factors (`~*~`)",
    "<~": "Composites (`<~`)",
    ":=": "Defined parameters (`:=`)",
    "==": "Constraints (`==`; for equal parameters, give them one label)",
    "<": "Inequality constraints (`<`)",
    ">": "Inequality constraints (`>`)",
    "|": "Thresholds (`|`)",
    "|~": "Instruments (`|~`)",
    ":": "Groups, levels and interactions (`:`)",
    "%": "Mixture classes (`%`)",
}


@dataclass(frozen=True)
class Term:
    """One parameter. `fixed` is None if nothing was said, and NaN if it was freed by ``NA*``."""

    lhs: str
    op: str
    rhs: str
    fixed: float | None = None
    label: str = ""
    start: float | None = None
    is_written: bool = False

    def __str__(self) -> str:
        return f"{self.lhs} {self.op} {self.rhs}".strip()


def parse(model: str) -> list[Term]:
    """The terms in the order written. A parameter that is named twice gets both its modifiers."""
    if not isinstance(model, str):
        raise InputError(
            f'`model` must be text such as "f =~ a + b + c", not {type(model).__name__}.'
        )
    terms: dict[tuple[str, ...], Term] = {}
    for statement in _statements(model):
        for term in _terms(statement):
            sides = sorted([term.lhs, term.rhs]) if term.op == COVARIANCE else [term.lhs, term.rhs]
            key = term.op, *sides
            terms[key] = _merged(terms[key], term) if key in terms else term
    if not any(term.op == LOADING for term in terms.values()):
        raise InputError('`model` defines no factor. Write one as "f =~ a + b + c".')
    return list(terms.values())


def _statements(model: str) -> list[str]:
    """A line without an operator continues the one before."""
    statements: list[str] = []
    for line in re.split(r"[\n;]", re.sub(r"[#!].*", "", model).replace("˜", "~")):
        if _OPERATOR.search(_masked(line)) or (line.strip() and not statements):
            statements.append(line.strip())
        elif line.strip():
            statements[-1] += " " + line.strip()
    return statements


def _masked(text: str) -> str:
    """With what is between backticks blanked out, so that a name may hold any sign."""
    return re.sub(r"`[^`]*`", lambda found: "_" * len(found[0]), text)


def _split(text: str, sign: re.Pattern[str]) -> list[str]:
    cuts = [-1, *(found.start() for found in sign.finditer(_masked(text))), len(text)]
    return [text[start + 1 : stop].strip() for start, stop in pairwise(cuts)]


def _terms(statement: str) -> list[Term]:
    operators = list(_OPERATOR.finditer(_masked(statement)))
    for found in operators:
        if found[0] in _REFUSED:
            raise InputError(
                f"{_REFUSED[found[0]]} are not supported, in {statement!r}. `cfa` reads `=~` and "
                "`~~`, for one group; for more, call lavaan through `r_compat`."
            )
    if len(operators) != 1:
        raise InputError(f"{statement!r} must have one `=~` or `~~`. Write one formula a line.")
    found, terms = operators[0], []
    for lhs in _split(statement[: found.start()], _PLUS):
        if "*" in _masked(lhs):
            raise InputError(f"Modifiers on the left, such as `efa()`, are not supported: {lhs!r}.")
        for part in _split(statement[found.end() :], _PLUS):
            *modifiers, rhs = _split(part, re.compile(r"\*"))
            term = Term(_name(lhs, statement), found[0], _name(rhs, statement), is_written=True)
            for modifier in modifiers:
                term = _merged(term, _modified(Term(term.lhs, term.op, term.rhs), modifier))
            terms.append(term)
    return terms


def _name(text: str, statement: str) -> str:
    if not _NAME.fullmatch(text):
        fault = f"{text!r} is not a name" if text else "a name is missing"
        raise InputError(
            f"In {statement!r}, {fault}. Join names with `+`, and put odd ones in backticks."
        )
    return text.strip("`")


def _modified(term: Term, modifier: str) -> Term:
    call = re.fullmatch(r"(\w*)\s*\((.*)\)", modifier)
    function, text = (call[1], call[2].strip()) if call else ("", modifier)
    number = text.replace(" ", "")
    if function in {"", "start"} and _NUMBER.fullmatch(number):
        value = float(number)
        return replace(term, start=value) if function else replace(term, fixed=value)
    if not function and text == "NA":
        return replace(term, fixed=math.nan)
    if function in {"", "label"} and _NAME.fullmatch(label := text.strip("\"'")):
        return replace(term, label=label)
    kind = "Values for several groups, `c()`, are" if function == "c" else f"`{modifier}*` is"
    raise InputError(
        f"{kind} not supported, in `{term}`. A modifier is a number, NA, a label or `start()`."
    )


def _merged(old: Term, new: Term) -> Term:
    added = {}
    for field in ("fixed", "label", "start"):
        first, second = getattr(old, field), getattr(new, field)
        if second not in (None, ""):
            if first not in (None, "") and str(first) != str(second):
                raise InputError(f"`{old}` is given both {first!r} and {second!r}. Keep one.")
            added[field] = second
    return replace(old, **added)
