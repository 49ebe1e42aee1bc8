"""R's algebra of model terms."""

from dataclasses import dataclass
from typing import TypeAlias

from statmine._core.errors import InputError
from statmine._model.syntax import Call, Constant, Expression, Name, deparse, names_in, parse

_Term: TypeAlias = frozenset[Expression]
_DOT = Name(".")


@dataclass(frozen=True)
class Formula:
    """A formula with its dot and its operators expanded."""

    response: Expression
    terms: tuple[tuple[Expression, ...], ...]  # main effects first, then interactions by degree
    offsets: tuple[Expression, ...]
    removed: tuple[Expression, ...]  # variables that are mentioned but in no term
    intercept: bool

    @property
    def predictors(self) -> tuple[Expression, ...]:
        return tuple(dict.fromkeys(variable for term in self.terms for variable in term))


def expand_formula(source: str, columns: list[str]) -> Formula:
    """R's ``terms()``, where a dot stands for the `columns` that the response does not use."""
    match parse(source) if isinstance(source, str) else None:
        case Call("~", (response, right)):
            used = set(names_in(response))
        case _:
            raise InputError(f"`formula` is {source!r}; it must be text such as 'y ~ a + b'.")
    algebra = _Algebra([Name(name) for name in columns if name not in used])
    terms = sorted(algebra.expand(right), key=len)
    if frozenset([response]) in terms:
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
    def __init__(self, dot: list[Name]) -> None:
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
            case Constant() | Call("^" | "~" | "|" | "offset"):
                raise InputError(
                    f"{deparse(expression)} is not a term that can stand there in a formula. "
                    "For arithmetic, wrap it in I()."
                )
        variables = self.dot if expression == _DOT else [expression]
        for variable in variables:
            self.seen.setdefault(variable, len(self.seen))
        return [frozenset([variable]) for variable in variables]


def _crossed(left: list[_Term], right: list[_Term]) -> list[_Term]:
    return list(dict.fromkeys(one | other for one in left for other in right))


def _combined(operator: str, left: list[_Term], right: list[_Term]) -> list[_Term]:
    if operator == ":":
        return _crossed(left, right)
    if operator == "*":
        return left + right + _crossed(left, right)
    if operator == "/":
        return left + _crossed([frozenset().union(*left)], right)
    return _crossed(left, [frozenset().union(*right)])
