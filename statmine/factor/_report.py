"""Results that show as psych's do: lines of text between tables with two decimals."""

import html
import math
from abc import abstractmethod
from typing import Any

import pandas as pd

from statmine._core.printing import matrix_text
from statmine._core.result import Result

Sections = list[str | pd.DataFrame | Result]

_MOST_ROWS, _MOST_COLUMNS = 200, 40


class Report(Result):
    @abstractmethod
    def _sections(self) -> Sections:
        """What to show, in print and in Jupyter alike."""

    def _text(self) -> str:
        return "\n".join(map(_as_text, self._sections())).rstrip()

    def _repr_html_(self) -> str:
        return "\n".join(map(_as_html, self._sections()))


def _as_text(part: str | pd.DataFrame | Result) -> str:
    if isinstance(part, pd.DataFrame):
        return f"{matrix_text(as_cells(part).to_numpy().T.tolist(), part.index, part.columns)}\n"
    return part if isinstance(part, str) else f"{part}\n"


def _as_html(part: str | pd.DataFrame | Result) -> str:
    if isinstance(part, pd.DataFrame):
        return as_cells(part).to_html(max_rows=_MOST_ROWS, max_cols=_MOST_COLUMNS, border=0)
    return f"<p>{html.escape(part)}</p>" if isinstance(part, str) else part._repr_html_()


def as_cells(frame: pd.DataFrame, decimals: int = 2) -> pd.DataFrame:
    """Text for every cell. Text stays as it is, so a column can have decimals of its own."""

    def cell(value: Any) -> str:
        if not isinstance(value, float):
            return str(value)
        return "NA" if math.isnan(value) else f"{value:z.{decimals}f}"

    return frame.astype(object).map(cell)
