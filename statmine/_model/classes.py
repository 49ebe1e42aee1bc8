"""The order of a response's classes, and the priors and losses that refer to them.

Labels are matched by name. Values without labels are in R's order, which is that of `as_factor`.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Table, as_floats, as_frame, as_series
from statmine._core.errors import InputError, listing
from statmine._model.encoding import level_name

Classes: TypeAlias = Sequence[Any] | pd.Index

_PRIOR_SUM_TOLERANCE = 1e-8


def read_prior(prior: Column, classes: Classes, *, at_least: int | None = None) -> Floats:
    """A probability for each class. As in rpart, a list may stop after `at_least` classes."""
    column = pd.Series(prior) if isinstance(prior, Mapping) else as_series(prior, "`prior`")
    values, names = as_floats(column, "`prior`"), _names(classes)
    if _has_labels(column.index, names, isinstance(prior, Mapping)):
        values = values[_by_name(column.index, names, "prior")]
    elif len(values) not in {len(names), at_least}:
        raise InputError(f"`prior` has {len(values)} values for the classes {listing(names)}.")
    elif isinstance(prior, pd.Series):
        _refuse_two_readings(values, names, _positions_as_classes(column.index, names), "prior")
    if (values < 0).any() or abs(values.sum() - 1) > _PRIOR_SUM_TOLERANCE:
        raise InputError(f"`prior` is {values.tolist()}; it must be probabilities that sum to 1.")
    return values


def read_loss(
    loss: Table, classes: Classes, *, at_least: int | None = None, rivals: Sequence[Classes] = ()
) -> Floats:
    """The loss of each true class (row) and predicted class (column), in the order of `classes`.

    If only one side has labels, the other is in their order. With none, the matrix may stop after
    `at_least` classes, and is refused if it means something else in one of the `rivals`' orders.

    >>> read_loss({"b": [0, 1], "a": [5, 0]}, ["a", "b"]).tolist()
    [[0.0, 1.0], [5.0, 0.0]]
    """
    table, names = as_frame(loss, "`loss`"), _names(classes)
    labels = loss_labels(loss, classes)
    orders = [_by_name(side, names, "loss") for side in labels]
    sizes = {len(names)} if labels else {len(names), at_least}
    if table.shape[0] != table.shape[1] or len(table) not in sizes:
        raise InputError(
            f"`loss` has shape {table.shape}; it needs a row (true) and a column (predicted) "
            f"for each of the classes {listing(names)}."
        )
    values = np.column_stack([as_floats(column, "`loss`") for _, column in table.items()])
    if labels:
        return values[np.ix_(orders[0], orders[-1])]
    own = _positions_as_classes(table.index, names) if isinstance(loss, pd.DataFrame) else []
    _refuse_two_readings(values, names, [*rivals, *own], "loss")
    return values


def loss_labels(loss: Table, classes: Classes) -> list[pd.Index]:
    """The labels of the rows and then of the columns, for those of the two that have any."""
    table, names = as_frame(loss, "`loss`"), _names(classes)
    keyed = isinstance(loss, Mapping)
    nested = keyed and all(isinstance(column, Mapping) for column in loss.values())
    sides = zip(table.axes, (nested, keyed), strict=True)
    return [side for side, are_keys in sides if _has_labels(side, names, are_keys)]


def _names(classes: Classes) -> list[str]:
    return [level_name(level) for level in classes]


def _has_labels(index: pd.Index, names: list[str], are_keys: bool) -> bool:
    """pandas stores evenly spaced labels, such as 2 and 1, as it stores mere positions."""
    if are_keys or not isinstance(index, pd.RangeIndex):
        return True
    return not index.equals(pd.RangeIndex(len(index))) and sorted(_names(index)) == sorted(names)


def _positions_as_classes(index: pd.Index, names: list[str]) -> list[Classes]:
    """A default index could be meant as labels, if the classes are 0, 1 and so on."""
    return [index] if sorted(_names(index)) == sorted(names) else []


def _by_name(labels: pd.Index, names: list[str], argument: str) -> list[int]:
    """Where each class is among an argument's labels."""
    given = _names(labels)
    if sorted(given) != sorted(names):
        raise InputError(
            f"`{argument}` is labelled {listing(given)}, but the classes are {listing(names)}. "
            "Label it with the classes, or pass a list in their order."
        )
    places = {name: place for place, name in enumerate(given)}
    return [places[name] for name in names]


def _refuse_two_readings(
    values: Floats, names: list[str], rivals: Sequence[Classes], argument: str
) -> None:
    names = names[: len(values)]
    for rival in map(_names, rivals):
        # A rival orders the classes that it has, among the places that they hold.
        shared, order = set(rival) & set(names), np.arange(len(values))
        places = {name: place for place, name in enumerate(names) if name in shared}
        order[[places[name] for name in rival if name in shared]] = list(places.values())
        if not np.array_equal(values, values[np.ix_(*[order] * values.ndim)]):
            example = "pd.DataFrame(loss, names, names)" if values.ndim > 1 else "a dict"
            raise InputError(
                f"`{argument}` could be in the order {listing(names)}, or in the "
                f"order {listing(rival)}. Pass it labelled with the classes, as in {example}."
            )
