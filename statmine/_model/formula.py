"""R's algebra of model terms."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from statmine._core.errors import InputError
from statmine._model.syntax import Call, Constant, Expression, Name, deparse, names_in, parse

Term: TypeAlias = tuple[Expression, ...]
_Term: TypeAlias = frozenset[Expression]
_MOST_TERMS = 20_000
_DOT = Name(".")


@dataclass(frozen=True)
class Formula:
    """A formula with its dot and its operators expanded."""

    response: Expression | None
    terms: tuple[Term, ...]  # main effects first, then interactions by degree
    offsets: tuple[Expression, ...]
    removed: tuple[Expression, ...]  # variables that are mentioned but in no term
    intercept: bool

    @property
    def predictors(self) -> tuple[Expression, ...]:
        return tuple(dict.fromkeys(variable for term in self.terms for variable in term))

    def __str__(self) -> str:
        """With the terms written out, as R's ``update`` leaves them."""
        parts = [*map(term_name, self.terms), *(f"offset({deparse(x)})" for x in self.offsets)]
        left = "" if self.response is None else f"{deparse(self.response)} "
        return f"{left}~ {' + '.join(parts) or '1'}{'' if self.intercept else ' - 1'}"


def term_name(term: Term) -> str:
    return ":".join(map(deparse, term))


def expand_formula(
    source: str,
    columns: list[str],
    *,
    one_sided: bool | None = False,
    dot: Sequence[Term] | None = None,
) -> Formula:
    """R's ``terms()``, where a dot stands for the `columns` that the response does not use.

    `one_sided` says whether the formula lacks a response, or is None if either will do. With
    `dot`, a dot stands for those terms, as in R's ``update``.
    """
    response: Expression | None = None
    match parse(source) if isinstance(source, str) else None:
        case Call("~", (left, right)) if not one_sided:
            response = left
        case Call("~", (right,)) if one_sided is not False:
            pass
        case _:
            example = "~ a + b" if one_sided else "y ~ a + b"
            raise InputError(f"`formula` is {source!r}; it must be text such as {example!r}.")
    used = set() if response is None else set(names_in(response))
    if dot is None:
        dot = [(Name(name),) for name in columns if name not in used]
    algebra = _Algebra(dot)
    terms = sorted(algebra.expand(right), key=len)
    if response is not None and frozenset([response]) in terms:
        raise InputError(f"The formula has {deparse(response)} on both sides. Remove one.")
    kept = frozenset().union(*terms)
    return Formula(
        response,
        tuple(tuple(sorted(term, key=algebra.seen.__getitem__)) for term in terms),
        tuple(algebra.offsets),
        tuple(variable for variable in algebra.seen if variable not in kept),
        algebra.intercept,
    )


class _Algebra:
    def __init__(self, dot: Sequence[Term]) -> None:
        self.dot, self.intercept = dot, True
        self.seen: dict[Expression, int] = {}
        self.offsets: dict[Expression, None] = {}

    def expand(self, expression: Expression, sign: int = 1) -> list[_Term]:
        """The terms of a sum. `sign` is -1 among removed terms, and 0 within an interaction."""
        # A loop, because a sum of thousands of columns is too deep for recursion.
        parts = []
        while isinstance(expression, Call) and expression.function in {"+", "-"}:
            *left, right = expression.arguments
            parts.append((1 if expression.function == "+" else -1, right))
            if not left:
                break
            expression = left[0]
        else:
            parts.append((1, expression))
        terms: dict[_Term, None] = {}
        for direction, part in reversed(parts):
            for term in self._product(part, sign * direction):
                if direction > 0:
                    terms[term] = None
                else:
                    terms.pop(term, None)
        return list(terms)

    def _product(self, expression: Expression, sign: int) -> list[_Term]:
        match expression:
            case Call("(", (inner,)):
                return self.expand(inner, sign)
            case Call("+" | "-"):
                return self.expand(expression, sign)
            case Constant(float(value)) if value in {0, 1} and sign:
                self.intercept = (value == 1) == (sign > 0)
                return []
            case Call("offset", (inner,), ()) if sign > 0:
                self.offsets[inner] = None
                return []
            case Call("^", (base, Constant(float(power)))) if power >= 1 and power.is_integer():
                terms = crossed = self.expand(base, 0)
                for _ in range(min(int(power), len(terms)) - 1):
                    crossed = _crossed(terms, crossed)
                return crossed
            case Call(":" | "*" | "/" | "%in%" as operator, (left, right)):
                return _combined(operator, self.expand(left, 0), self.expand(right, 0))
            case Call("Error"):
                raise InputError(
                    f"{deparse(expression)} asks for several error strata, which statmine does "
                    "not fit. For complete blocks, enter the block as an ordinary term; otherwise "
                    "use a mixed model."
                )
            case Constant() | Call("^" | "~" | "|" | "offset"):
                raise InputError(
                    f"{deparse(expression)} is not a term that can stand there in a formula. "
                    "For arithmetic, wrap it in I()."
                )
        found = self.dot if expression == _DOT else [(expression,)]
        for variable in itertools.chain(*found):
            self.seen.setdefault(variable, len(self.seen))
        return [frozenset(term) for term in found]


def _crossed(left: list[_Term], right: list[_Term]) -> list[_Term]:
    terms: dict[_Term, None] = {}
    for one in left:
        terms.update(dict.fromkeys(one | other for other in right))
        if len(terms) > _MOST_TERMS:
            raise InputError(f"The formula has over {_MOST_TERMS:,} terms. Cross fewer variables.")
    return list(terms)


def _combined(operator: str, left: list[_Term], right: list[_Term]) -> list[_Term]:
    if operator == ":":
        return _crossed(left, right)
    if operator == "*":
        return left + right + _crossed(left, right)
    if operator == "/":
        return left + _crossed([frozenset().union(*left)], right)
    return _crossed(left, [frozenset().union(*right)])
