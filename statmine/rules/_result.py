"""Sets of itemsets and of rules."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.errors import InputError, listing
from statmine._core.options import (
    as_list,
    check_choice,
    check_flags,
    check_names,
    check_number,
)
from statmine._core.plotting import axes_or_new
from statmine._core.printing import format_numbers, matrix_text
from statmine._core.result import Result, frozen
from statmine._model.encoding import level_name
from statmine.rules._lattice import Lattice
from statmine.rules._measures import INTERVALS, MEASURES, Tables

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN = 20
_QUALITY = ["support", "confidence", "coverage", "lift", "count"]
_UNSMOOTHED = [*_QUALITY, "improvement"]


def named_items(names: Any, items: pd.Index, argument: str) -> Flags:
    """Which of the `items` the user named, by one name or several."""
    return items.isin(check_names(map(level_name, as_list(names)), argument, items, "items"))


def _checked_smoothing(given: float, measures: list[str], applies: bool) -> float:
    count = check_number(given, "smooth_counts", 0)
    if count and not applies:
        raise InputError(f"`smooth_counts` does not apply to {listing(measures)}. Leave it out.")
    if count % 1 and {"fishers_exact_test", "hyper_confidence"} & set(measures):
        raise InputError("Fisher's test needs counts. Give a whole number as `smooth_counts`.")
    return count


@frozen
class _Associations(Result):
    """`_rows` has a row per association, which starts with the number of its whole itemset."""

    _noun: ClassVar[str]
    n_obs: int
    item_labels: pd.Index
    _lattice: Lattice
    _rows: Integers

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, which: Any) -> Self:
        """Those at the given positions, or where a logical vector is true."""
        if not isinstance(which, slice):
            which = np.atleast_1d(which) if np.size(which) else slice(0)
        return replace(self, _rows=self._rows[which])

    def size(self) -> Integers:
        """The number of items in each."""
        return self._lattice.lengths(self._rows[:, 0])

    def contains(self, items: Any) -> Flags:
        """Whether each has any of these items."""
        return self._has(self._rows[:, 0], items)

    def sort(self, by: str = "support", *, decreasing: bool = True) -> Self:
        """In the order of a measure. Ties keep their order."""
        check_flags(decreasing=decreasing)
        values = self._measure(by)
        return self[np.argsort(-values if decreasing else values, kind="stable")]

    @abstractmethod
    def _measure(self, name: str) -> NDArray[Any]: ...

    def _has(self, sets: Integers, items: Any) -> Flags:
        wanted = np.append(named_items(items, self.item_labels, "items"), False)
        return np.asarray(wanted[self._lattice.members(sets)].any(axis=1))

    def _labels(self, sets: Integers) -> list[tuple[str, ...]]:
        names, lengths = self.item_labels.to_numpy(object), self._lattice.lengths(sets).tolist()
        rows = names[self._lattice.members(sets)].tolist()
        return [tuple(row[len(row) - length :]) for row, length in zip(rows, lengths, strict=True)]

    def _braced(self, sets: Integers) -> Any:
        codes, distinct = pd.factorize(sets)
        return pd.array([f"{{{','.join(x)}}}" for x in self._labels(distinct)], str).take(codes)

    def _title(self) -> str:
        return f"set of {len(self)} {self._noun}" + f" (the first {_SHOWN})" * (len(self) > _SHOWN)

    def _text(self) -> str:
        table = self[:_SHOWN].to_frame()
        if table.empty:
            return self._title()
        columns = [format_numbers(x, 4) if x.dtype.kind in "if" else x for _, x in table.items()]
        return f"{self._title()}\n{matrix_text(columns, table.index, table.columns, right=False)}"

    def _display(self) -> list[str | pd.DataFrame]:
        return [self._title(), self[:_SHOWN].to_frame()]


@frozen
class Itemsets(_Associations):
    """Frequent itemsets. Index it to choose some."""

    _noun = "itemsets"

    @property
    def items(self) -> list[tuple[str, ...]]:
        return self._labels(self._rows[:, 0])

    def to_frame(self) -> pd.DataFrame:
        measures = {name: self._measure(name) for name in ("support", "count")}
        return pd.DataFrame({"items": self._braced(self._rows[:, 0]), **measures})

    def _measure(self, name: str) -> NDArray[Any]:
        counts = self._lattice.counts[self._rows[:, 0]].astype(np.int64)
        is_count = check_choice(name, "by", ("support", "count")) == "count"
        return counts if is_count else counts / self.n_obs


@frozen
class Rules(_Associations):
    """Association rules, each with one item on its right. Index it to choose some.

    >>> from statmine.rules import apriori
    >>> rules = apriori([["a", "b"], ["a", "b"], ["a"], ["c"]], support=0.5, confidence=0.6)
    >>> best = rules[~rules.is_redundant()].sort("confidence")[0]
    >>> best.lhs, best.rhs
    ([('b',)], ['a'])
    """

    _noun = "rules"

    @property
    def lhs(self) -> list[tuple[str, ...]]:
        return self._labels(self._rows[:, 1])

    @property
    def rhs(self) -> list[str]:
        return self.item_labels[self._lattice.columns[self._rows[:, 2]]].tolist()

    def contains(self, items: Any, *, side: str = "both") -> Flags:
        """Whether each rule has any of these items, on the `side` "lhs", "rhs" or "both"."""
        sides = dict(zip(("both", "lhs", "rhs"), self._sets(), strict=True))
        return self._has(sides[check_choice(side, "side", sides)], items)

    def to_frame(self) -> pd.DataFrame:
        _, lhs, rhs = self._sets()
        sides = pd.DataFrame({"lhs": self._braced(lhs), "rhs": self._braced(rhs)})
        return pd.concat([sides, self.interest_measure(_QUALITY)], axis=1)

    def interest_measure(
        self, measure: str | Iterable[str] | None = None, *, smooth_counts: float = 0
    ) -> pd.Series | pd.DataFrame:
        """One measure as a Series, or several, by default all, as a DataFrame.

        `smooth_counts` is added to each cell of a rule's 2 × 2 table, except, as in arules, for
        "improvement" and the measures of `to_frame`.
        """
        names = [*MEASURES, "improvement"] if measure is None else as_list(measure)
        count = _checked_smoothing(smooth_counts, names, any(x not in _UNSMOOTHED for x in names))
        columns = {name: self._measure(name, count * (name not in _UNSMOOTHED)) for name in names}
        return (
            pd.Series(columns[measure], name=measure)
            if isinstance(measure, str)
            else pd.DataFrame(columns)
        )

    def is_redundant(
        self,
        measure: str = "confidence",
        *,
        confint: bool = False,
        level: float | None = None,
        smooth_counts: float | None = None,
    ) -> Flags:
        """Whether another of these rules has the same rhs, part of the lhs, and does as well.

        Parameters
        ----------
        measure
            What the rules are compared by.
        confint, level
            With `confint`, a rule must have its whole interval above those of the more general
            ones. It is for "confidence", "lift" and "odds_ratio", and `level` is 0.95 unless given.
        smooth_counts
            What is added to each cell of a rule's 2 × 2 table, by default 1. As in arules, the
            measures of `to_frame` and "improvement" are smoothed only for `confint`.
        """
        from scipy.special import ndtri

        check_flags(confint=confint)
        smooths = confint or measure not in _UNSMOOTHED
        count = _checked_smoothing(
            int(smooths) if smooth_counts is None else smooth_counts, [measure], smooths
        )
        if not confint:
            if level is not None:
                raise InputError("`level` is for intervals. Add `confint=True`, or leave it out.")
            values = self._measure(measure, count)
            return self._best_general(values) >= values
        interval = INTERVALS[check_choice(measure, "measure", INTERVALS)]
        level = check_number(0.95 if level is None else level, "level", 0, 1, strict=True)
        with np.errstate(divide="ignore", invalid="ignore"):
            low, high = interval(self._tables().smoothed(count), ndtri((1 + level) / 2))
        return self._best_general(high) >= low

    def p_values(self, *, method: str = "fisher", adjust: str = "none") -> Floats:
        """Of the independence of each rule's sides, adjusted for the number of these rules.

        "fisher" is one-sided, and "chisq" is two-sided, without continuity correction.
        """
        from scipy.special import chdtrc

        from statmine.stats import p_adjust

        if check_choice(method, "method", ("fisher", "chisq")) == "fisher":
            return p_adjust(self._measure("fishers_exact_test"), adjust)
        return p_adjust(chdtrc(1, self._measure("chi_squared")), adjust)

    def is_significant(
        self, *, method: str = "fisher", alpha: float = 0.01, adjust: str = "none"
    ) -> Flags:
        """Whether each of `p_values` is at most `alpha`."""
        alpha = check_number(alpha, "alpha", 0, 1)
        return self.p_values(method=method, adjust=adjust) <= alpha

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Confidence against support, shaded by lift."""
        ax, table = axes_or_new(ax), self.sort("lift", decreasing=False).interest_measure(_QUALITY)
        points = ax.scatter(table.support, table.confidence, 14, table.lift, linewidths=0)
        ax.figure.colorbar(points, ax=ax, label="Lift")
        ax.set(xlabel="Support", ylabel="Confidence")
        return ax

    def _sets(self) -> tuple[Integers, Integers, Integers]:
        """Each rule's whole itemset, left side and right side."""
        return self._rows[:, 0], self._rows[:, 1], self._rows[:, 2] + 1

    def _best_general(self, values: Floats) -> Floats:
        return self._lattice.best_general(self._rows[:, 0], self._rows[:, 2], values)

    def _tables(self) -> Tables:
        both, left, right = (self._lattice.counts[x].astype(float) for x in self._sets())
        return Tables(both, left, right, float(self.n_obs), self.size())

    def _measure(self, name: str, smooth_counts: float = 0) -> NDArray[Any]:
        if check_choice(name, "measure", (*MEASURES, "improvement")) == "improvement":
            confidence = self._measure("confidence")
            return confidence - np.maximum(self._best_general(confidence), 0)
        tables = self._tables().smoothed(smooth_counts) if smooth_counts else self._tables()
        with np.errstate(divide="ignore", invalid="ignore"):
            return MEASURES[name](tables)
