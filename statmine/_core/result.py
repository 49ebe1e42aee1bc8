"""The shape that every result shares."""

import html
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar, dataclass_transform

import numpy as np
import pandas as pd

from statmine._core.printing import readable

Class = TypeVar("Class")
_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


@dataclass_transform(frozen_default=True, eq_default=False)
def frozen(cls: type[Class]) -> type[Class]:
    """A frozen dataclass that keeps `Result`'s display, and compares by identity."""
    return dataclass(frozen=True, repr=False, eq=False)(cls)


@dataclass(frozen=True)
class Convergence:
    """How an iterative fit ended."""

    converged: bool
    iterations: int
    gradient_norm: float


class Result(ABC):
    """Prints like its R counterpart, and shows as a table in Jupyter.

    Editing what an attribute gives leaves the result alone: a table is a copy, and an array is
    read-only.
    """

    if not TYPE_CHECKING:  # or mypy would accept any attribute

        def __getattribute__(self, name: str) -> Any:
            value = super().__getattribute__(name)
            return value if name[0] == "_" else _detached(value)

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The result as a tidy table."""

    @abstractmethod
    def _text(self) -> str:
        """What R would print."""

    def _notes(self) -> list[str]:
        """Lines of the print-out that Jupyter adds below `_display`, such as the rows left out."""
        return []

    def _display(self) -> list[str | pd.DataFrame]:
        """The lines of text and the tables that Jupyter shows."""
        return [self._text().strip().partition("\n")[0], self.to_frame()]

    def __repr__(self) -> str:
        return self._text()

    def _repr_html_(self) -> str:
        parts = self._display()
        shown = {part for part in parts if isinstance(part, str)}
        parts = [*parts, *(note for note in self._notes() if note not in shown)]
        return "\n".join(
            f"<p>{html.escape(part)}</p>" if isinstance(part, str) else _table_html(part)
            for part in parts
        )


def _detached(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        view = value.view()
        view.flags.writeable = False
        return view
    if isinstance(value, pd.DataFrame | pd.Series):
        return value.copy(deep=not _COPIES_ON_WRITE)
    if type(value) is dict:
        return {key: _detached(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_detached, value))
    return value


def _table_html(table: pd.DataFrame) -> str:
    """pandas would round a tiny value away, or give a whole column its notation."""
    sizes = table.select_dtypes("floating").astype(float).abs()
    extreme = (((sizes > 1e6) & (sizes < math.inf)) | ((sizes > 0) & (sizes < 1e-4))).any()
    formatters = dict.fromkeys(sizes.columns[extreme], readable)
    return table.to_html(max_rows=60, max_cols=40, notebook=True, formatters=formatters)
