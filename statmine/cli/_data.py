"""The table that a command works on."""

import argparse
import unicodedata
from collections.abc import Hashable, Iterable
from pathlib import Path

import pandas as pd

from statmine._core.columns import as_factor, column_label
from statmine._core.errors import InputError, listing
from statmine._model.encoding import level_name
from statmine.cli._arguments import READING, names
from statmine.datasets import catalogue, load
from statmine.io import read_table


def read(arguments: argparse.Namespace) -> pd.DataFrame:
    """A file of that name comes before a bundled data set."""
    options = {name: value for name in READING if (value := getattr(arguments, name)) is not None}
    if not Path(arguments.file).is_file() and arguments.file in catalogue().index:
        if options:
            raise InputError(f"`{next(iter(options))}` cannot apply to a bundled data set.")
        data = pd.DataFrame(load(arguments.file))
    else:
        data = read_table(arguments.file, **options)
    if data.empty:
        raise InputError(f"{arguments.file!r} has no rows of data.")
    for order in arguments.order:
        name, _, levels = order.partition("=")
        name = column(data, name)
        data[name] = _ordered(data[name], names(levels))
    return data


def _key(name: Hashable) -> str:
    return unicodedata.normalize("NFKC", str(name)).casefold()


def find(data: pd.DataFrame, name: str) -> Hashable | None:
    """The column of that name, or the only one that differs from it in case alone."""
    close = [label for label in data.columns if _key(label) == _key(name)]
    return name if name in close else close[0] if len(close) == 1 else None


def column(data: pd.DataFrame, name: str) -> Hashable:
    if (found := find(data, name)) is None:
        raise InputError(f"There is no column {name!r}, only {listing(data.columns, most=20)}.")
    return found


def chosen(data: pd.DataFrame, wanted: Iterable[str] | None, *also: str | None) -> pd.DataFrame:
    """The `wanted` columns, or all, with those that other options name."""
    if wanted is None:
        return data
    return data[list(dict.fromkeys(column(data, name) for name in [*wanted, *also] if name))]


def _ordered(values: pd.Series, levels: list[str]) -> pd.Categorical:
    label = column_label(values.name)
    factor = as_factor(values, label)
    found = [level_name(level) for level in factor.levels.tolist()]
    if len(set(levels)) < len(levels) or not set(found) <= set(levels):
        raise InputError(
            f"`order` must list each level of {label} once: {listing(found, most=20)}."
        )
    return pd.Categorical.from_codes(factor.codes, found).set_categories(levels, ordered=True)
