"""Each data set is a CSV file in data/, with a JSON file beside it for its types and credit."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from statmine._core.options import check_choice

_FOLDER = Path(__file__).with_name("data")


def load(name: str) -> pd.DataFrame | pd.Series:
    """A bundled data set: a DataFrame, or a Series for a single time series.

    R's factors are categoricals with R's levels, and time series have a time index.

    Parameters
    ----------
    name
        One of those in the `catalogue`.

    Examples
    --------
    >>> load("bfi").shape
    (2800, 28)
    """
    about = _about(check_choice(name, "name", _names()))
    frame = pd.read_csv(
        _FOLDER / f"{name}.csv",
        keep_default_na=False,
        na_values=["NA"],
        dtype={
            column: pd.CategoricalDtype(levels, ordered=kind == "ordered")
            for kind in ("factor", "ordered")
            for column, levels in about.get(kind, {}).items()
        },
        index_col=about.get("index"),
    )
    if "period" in about:
        frame.index = pd.PeriodIndex(frame.index.astype(str), freq=about["period"])
    return frame.squeeze(axis="columns")


def catalogue() -> pd.DataFrame:
    """Every bundled data set, with its name in R and the credit to cite."""
    names = _names()
    rows = [_about(name) for name in names]
    return pd.DataFrame(rows, pd.Index(names, name="name"), ["title", "r_name", "credit"])


def _names() -> list[str]:
    return sorted((path.stem for path in _FOLDER.glob("*.json")), key=str.lower)


def _about(name: str) -> dict[str, Any]:
    return json.loads((_FOLDER / f"{name}.json").read_text(encoding="utf-8"))
