"""What it costs to learn the value of each column."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from statmine._core.columns import Flags, Floats
from statmine._core.errors import InputError, listing
from statmine._core.options import check_names, check_number


@dataclass(frozen=True, eq=False)
class Prices:
    """A test costs its `own` part, and the `shared` part of its group if it is the first of it."""

    own: Floats
    shared: Floats
    members: Flags  # (columns, groups)
    risks: Floats

    @classmethod
    def read(cls, names: list[str], costs: Any, risks: Any, groups: Any) -> Self:
        full = _by_column(costs, "costs", names, 0.0)
        if not isinstance(groups := groups or {}, Mapping):
            raise InputError("`groups` must be like {('glucose', 'insulin'): 2.1}.")
        members = np.zeros((len(names), len(groups)), bool)
        for position, group in enumerate(groups):
            members[:, position] = named_columns(group, "groups", names)
        shared = np.array([check_number(cost, "groups", 0) for cost in groups.values()])
        if (twice := members.sum(axis=1) > 1).any():
            raise InputError(f"`groups` has {listing(np.array(names)[twice])} more than once.")
        own = full - members @ shared
        if (own < 0).any():
            raise InputError(
                f"The shared cost in `groups` exceeds the `costs` of "
                f"{listing(np.array(names)[own < 0])}. A test's cost includes its shared part."
            )
        return cls(own, shared, members, _by_column(risks, "risks", names, 1.0))

    def bill(self, made: Flags) -> Floats:
        """The cost of each row's tests."""
        return made @ self.own + (made @ self.members) @ self.shared

    def next_costs(self, made: Flags) -> Floats:
        """Cost × risk of each test as the next one. A test that was made has neither."""
        costs = self.own + self.members @ (self.shared * ~(made @ self.members))
        return np.where(made, 1.0, np.maximum(costs, 1) * self.risks)


def named_columns(wanted: Any, argument: str, names: list[str]) -> Flags:
    return pd.Index(names).isin(check_names(wanted, argument, names))


def _by_column(given: Any, argument: str, names: list[str], default: float) -> Floats:
    if given is None:
        given = {}
    elif not isinstance(given, Mapping | pd.Series):
        if np.shape(given) != (len(names),):
            raise InputError(f"`{argument}` must be a dict, or a list of {len(names)} numbers.")
        given = dict(zip(names, given, strict=True))
    named_columns(given.keys(), argument, names)
    return np.array(
        [
            check_number(given[name], f"{argument}[{name!r}]", 1) if name in given else default
            for name in names
        ]
    )
