"""Read and write the part of R's syntax that formulas use. Nothing here runs code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from statmine._core.errors import InputError
from statmine._core.printing import format_number


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Constant:
    value: float | bool | str | None  # None is NA
    text: str

    @classmethod
    def of_text(cls, value: str) -> "Constant":
        return cls(value, _quoted(value, '"'))


@dataclass(frozen=True)
class Call:
    """A function, an operator, "(" for parentheses, or "[" for one column of a call's value."""

    function: str
    arguments: tuple["Expression", ...]
    keywords: tuple[tuple[str, "Expression"], ...] = ()


Expression: TypeAlias = Name | Constant | Call

_NAME = r"(?:[^\W\d_]|\.(?!\d))[\w.\u0300-\u036f]*"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?L?)
        | (?P<name>{_NAME})
        | (?P<quoted>`(?:[^`\\]|\\[`\\])+`)
        | (?P<string>"(?:[^"\\]|\\["'\\])*" | '(?:[^'\\]|\\["'\\])*')
        | (?P<symbol><-|->|::|&&|\|\||[<>=!]=|\*\*|%[^%]*%|\S))""",
    re.VERBOSE,
)
_RESERVED = {"TRUE": True, "FALSE": False, "NA": None, "Inf": float("inf")}
_COMPARISONS = ("<", ">", "<=", ">=", "==", "!=")
# How tightly each operator binds, as in R's ?Syntax.
_INFIX = {"~": 1, "|": 2, "&": 3, "+": 6, "-": 6, "*": 7, "/": 7, ":": 9, "^": 11}
_INFIX |= dict.fromkeys(_COMPARISONS, 5) | dict.fromkeys(["%%", "%/%", "%in%"], 8)
_PREFIX = {"~": 1, "!": 4, "+": 10, "-": 10}
_UNSPACED = {"/", ":", "^", "%%", "%/%"}
_PACKAGES = {"base", "stats", "splines", "compositions"}
_DEEPEST = 100


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


def parse(source: str) -> Expression:
    """The expression that R would read.

    >>> deparse(parse("log( `a b`+1 ,base=2)**-x.y"))
    'log(`a b` + 1, base = 2)^-x.y'
    """
    parser = _Parser(source)
    expression = parser.expression(0)
    parser.expect("")
    return expression


class _Parser:
    def __init__(self, source: str) -> None:
        self.source, self.depth = source, 0
        found = [(str(match.lastgroup), match) for match in _TOKEN.finditer(source)]
        tokens = [_Token(kind, match[kind], match.start(kind)) for kind, match in found]
        self.waiting = [_Token("end", "", len(source)), *reversed(tokens)]

    def expression(self, binding: int) -> Expression:
        """An operand, and every following operator that binds more tightly than `binding`."""
        self.depth += 1
        if self.depth > _DEEPEST:
            raise InputError(f"The formula is nested more than {_DEEPEST} deep. Simplify it.")
        left = self._operand()
        while True:
            operator = "^" if self.waiting[-1].text == "**" else self.waiting[-1].text
            power = _INFIX.get(operator, 0)
            if power <= binding:
                self.depth -= 1
                return left
            self.waiting.pop()
            left = Call(operator, (left, self.expression(power - (operator == "^"))))
            if operator in _COMPARISONS and self.waiting[-1].text in _COMPARISONS:
                raise self._unexpected(self.waiting[-1])

    def expect(self, text: str) -> None:
        token = self.waiting.pop()
        if token.text != text:
            raise self._unexpected(token)

    def _operand(self) -> Expression:
        token = self.waiting.pop()
        if token.text in _PREFIX:
            return Call(token.text, (self.expression(_PREFIX[token.text]),))
        if token.text == "(":
            inner = self.expression(0)
            self.expect(")")
            return Call("(", (inner,))
        if token.text in _RESERVED:
            return Constant(_RESERVED[token.text], token.text)
        if token.kind == "number":
            value = float(token.text.removesuffix("L"))
            whole = token.text.endswith("L")
            return Constant(value, token.text if whole else format_number(value, 15))
        if token.kind == "string":
            return Constant.of_text(_unquoted(token.text))
        if token.kind == "quoted":
            return Name(_unquoted(token.text))
        if token.kind == "name":
            return self._name_or_call(token.text)
        raise self._unexpected(token)

    def _name_or_call(self, name: str) -> Expression:
        if name == "survival" and self.waiting[-1].text == "::":
            self.waiting.pop()
            self.expect("Surv")
            name = "Surv"
        elif name in _PACKAGES and self.waiting[-1].text == "::":
            self.waiting.pop()
            if (token := self.waiting.pop()).kind != "name" or self.waiting[-1].text != "(":
                raise self._unexpected(token)
            name += f"::{token.text}"
        if self.waiting[-1].text != "(":
            return Name(name)
        self.waiting.pop()
        arguments: list[Expression] = []
        keywords: list[tuple[str, Expression]] = []
        while self.waiting[-1].text != ")":
            if arguments or keywords:
                self.expect(",")
            argument = self.expression(0)
            if isinstance(argument, Name) and self.waiting[-1].text == "=":
                self.waiting.pop()
                keywords.append((argument.name, self.expression(0)))
            elif keywords and name == "cbind":
                raise InputError("Name every column of cbind(), or none, so that they keep order.")
            else:
                arguments.append(argument)
        self.waiting.pop()
        return self._column_of(Call(name, tuple(arguments), tuple(keywords)))

    def _column_of(self, call: Call) -> Call:
        if [token.text for token in self.waiting[-2:]] != [",", "["]:
            return call
        del self.waiting[-2:]
        token, key = self.waiting[-1], self._operand()
        if not isinstance(key, Constant):
            raise self._unexpected(token)
        self.expect("]")
        return Call("[", (call, key))

    def _unexpected(self, token: _Token) -> InputError:
        if token.kind == "end":
            return InputError(f"The formula {self.source!r} ends too early. Complete it.")
        return InputError(
            f"The formula {self.source!r} has an unexpected {token.text!r} at character "
            f"{token.position + 1}. Put column names with spaces or symbols in back quotes, "
            "as in `my column`, and compute anything else as a column first."
        )


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1])


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark


def deparse(expression: Expression) -> str:
    """The expression as R writes it, which `parse` reads back."""
    if isinstance(expression, Constant):
        return expression.text
    if isinstance(expression, Name):
        name = expression.name
        return name if re.fullmatch(_NAME, name) and name not in _RESERVED else _quoted(name, "`")
    function, parts = expression.function, [deparse(item) for item in expression.arguments]
    if function in _INFIX and len(parts) == 2:
        return (function if function in _UNSPACED else f" {function} ").join(parts)
    if function == "[":
        return f"{parts[0]}[, {parts[1]}]"
    if function in _PREFIX:
        return function + parts[0]
    parts += [f"{deparse(Name(name))} = {deparse(item)}" for name, item in expression.keywords]
    return f"{function.removesuffix('(')}({', '.join(parts)})"


def label_of(expression: Expression) -> str:
    """What results call a variable: a column's own name, or the expression as R writes it."""
    match expression:
        case Name(name):
            return name
        case Call("[", (table, Constant(value, text))):  # as R names the columns of a term
            return deparse(table) + (value if isinstance(value, str) else text)
    return deparse(expression)


def names_in(expression: Expression) -> Iterator[str]:
    if isinstance(expression, Name):
        yield expression.name
    elif isinstance(expression, Call) and expression.function == "C" and expression.arguments:
        yield from names_in(expression.arguments[0])  # the rest name contrasts
    elif isinstance(expression, Call):
        for item in (*expression.arguments, *dict(expression.keywords).values()):
            yield from names_in(item)
