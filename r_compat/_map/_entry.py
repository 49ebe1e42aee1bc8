"""What the map is made of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from r_compat._compare import CLOSED_FORM, Tolerance
from r_compat._port.call import Call

__all__ = ["Call"]

Rule = Callable[[str, Any, Call], dict[str, Any]]
# What is arbitrary along an axis. The first field with a "factor" or a "cluster" settles how
# they pair up for all. "order" follows the factors but keeps its sign, as variances do.
Role = Literal["sign", "factor", "order", "cluster"] | None


class NotCovered(Exception):
    """statmine cannot make this call. The message says why, and what to do."""


@dataclass(frozen=True)
class Code:
    """Python, with a ``{}`` for each value. Values become literals or saved inputs."""

    template: str
    values: Sequence[Any] = ()


@dataclass(frozen=True)
class File:
    """A file that R read, as it was then. The port gets a copy."""

    name: str
    content: bytes


@dataclass(frozen=True)
class Earlier:
    """The Python result of an earlier call."""

    call: Call


@dataclass(frozen=True)
class Field:
    """One part of a result.

    Parameters
    ----------
    r
        A path into R's result, such as "frame$n" or "@slot", where "@" also reads an attribute;
        "" for all of it; or a function of the `Call`, which gives None if R has no such part.
    python
        What follows the result in Python, such as ".cptable['cp']", or a function of the result.
        By default, the path in snake_case.
    both
        Applied to each side before they are compared.
    labels
        False to compare by position, where R numbers from 1 what Python numbers from 0.
    arbitrary
        The role of each axis, such as ``(None, "factor")`` for loadings; or "labels" where the
        values are cluster numbers.
    random
        Whether it depends on random draws.
    ask
        R code for this part, in terms of `result` and the arguments. It takes the place of `r`,
        which is then only its name.
    when
        Whether it applies to this call.
    """

    r: str | Callable[[Call], Any] = ""
    python: str | Callable[[Any], Any] | None = None
    tolerance: Tolerance = CLOSED_FORM
    _: KW_ONLY
    name: str = ""
    both: Callable[[Any], Any] | None = None
    labels: bool = True
    arbitrary: tuple[Role, ...] | Literal["labels"] = ()
    random: bool = False
    ask: str = ""
    when: Callable[[Call], bool] | None = None

    @property
    def title(self) -> str:
        return self.name or (self.r if isinstance(self.r, str) else "") or "value"


@dataclass(frozen=True)
class Correction:
    """A fault of R's, which excuses a difference in `fields`, or in any if none is named.

    `applies` takes the `Call` and statmine's result, which is the `InputError` if `refusal` is set.
    With ``status="not_covered"`` it is no fault but a result that has no one right value, such as
    a tied split.
    """

    fault: str
    applies: Callable[[Call, Any], Any]
    fields: Sequence[str] = ()
    _: KW_ONLY
    refusal: bool = False
    status: Literal["corrected", "not_covered"] = "corrected"


@dataclass(frozen=True)
class Entry:
    """How one R function becomes a call of statmine. See the package's docstring.

    `note` is shown with every call. A `quiet` function, such as ``set.seed``, is reported only
    through the calls that it affects. One that prints or draws an earlier fit names that argument
    in `shows`, and the fit is then what `fields` compares. `asks` is R code whose values the
    converters need, in `Call.answers`.
    """

    r: str | Sequence[str]
    python: str
    _: KW_ONLY
    args: Mapping[str, str | Rule] = field(default_factory=dict)
    defaults: Mapping[str, Any] = field(default_factory=dict)
    fields: Sequence[Field] = (Field(),)
    corrections: Sequence[Correction] = ()
    on: str | Sequence[str] = ()
    when: Callable[[Call], Any] | None = None
    seed: bool = False
    returns: str = ""
    note: str = ""
    quiet: bool = False
    shows: str = ""
    asks: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        return _several(self.r)

    @property
    def classes(self) -> list[str]:
        return [kind.rpartition("::")[2] for kind in _several(self.on)]

    @property
    def methods(self) -> list[str]:
        """Such as ``rpart::predict.rpart``, for each class in `on` that names its package."""
        owners = [kind.partition("::") for kind in _several(self.on) if "::" in kind]
        others = ("::resid", "::coefficients", "::fitted.values", *(f".{c}" for c in self.classes))
        generics = [name.partition("::")[2] for name in self.names if not name.endswith(others)]
        return [f"{package}::{name}.{kind}" for package, _, kind in owners for name in generics]


def _several(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
