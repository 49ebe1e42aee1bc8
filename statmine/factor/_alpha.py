"""Cronbach's alpha, with psych's tables of the items."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtri, ndtri

from statmine._core.columns import Flags, Floats, Table, check_size
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_choice, check_flags, check_integer, check_number
from statmine._core.result import frozen
from statmine._core.shapes import as_variables
from statmine.correlation import Hetcor
from statmine.factor._adequacy import squared_multiple_correlations
from statmine.factor._extract import components
from statmine.factor._input import Correlations, read_correlations
from statmine.factor._items import (
    Keys,
    item_numbers,
    marked,
    positions_note,
    reversed_items,
    row_scores,
)
from statmine.factor._pearson import covariances, pearson
from statmine.factor._report import Report, Sections, as_cells
from statmine.factor._resample import from_rows, replicate
from statmine.factor._serial import serial
from statmine.factor._stack import usable
from statmine.rng import Seed, as_random

_MOST_RESPONSES = 10


@frozen
class Alpha(Report):
    """`total` holds the scale's figures, and `alpha_drop` the same without each item.

    `item_stats` correlates each item with the scale: as scored (`raw_r`), standardised (`std_r`),
    corrected for overlap and reliability (`r_cor`), and without the item (`r_drop`).
    """

    total: pd.Series
    alpha_drop: pd.DataFrame
    item_stats: pd.DataFrame
    keys: pd.Series  # -1 for a reversed item, and otherwise 1
    response_freq: pd.DataFrame | None  # of the answers as given, if there are at most 10
    n_obs: float | None
    notes: tuple[str, ...]
    _scores: pd.Series | None
    _replicates: Floats | None
    _wording: list[str]

    @property
    def raw_alpha(self) -> float:
        return float(self.total["raw_alpha"])

    @property
    def std_alpha(self) -> float:
        return float(self.total["std_alpha"])

    @property
    def scores(self) -> pd.Series:
        """The mean, or the sum, of the items that each row answered."""
        if self._scores is None:
            raise InputError("This scale came from a matrix, so it has no scores.")
        return self._scores.copy()

    def confint(self, level: float = 0.95, *, method: str | None = None) -> tuple[float, float]:
        """An interval for `raw_alpha`.

        Parameters
        ----------
        level
            Its coverage.
        method
            "feldt" (1965) and "duhachek" (2004) assume complete, normal data. "bootstrap" does
            not, needs `n_iter`, and is the default if that was given; otherwise Feldt's is.
        """
        tail = (1 - check_number(level, "level", 0, 1, strict=True)) / 2
        tails, n, size = np.array([tail, 1 - tail]), self.n_obs, len(self.keys)
        method = (
            ("feldt" if self._replicates is None else "bootstrap") if method is None else method
        )
        if check_choice(method, "method", ("feldt", "duhachek", "bootstrap")) == "bootstrap":
            if self._replicates is None:
                raise InputError("A bootstrap interval needs `alpha(..., n_iter=1000)`.")
            low, high = np.quantile(self._replicates, tails, method="weibull")
        elif n is None:
            raise InputError("An interval from a matrix needs `n_obs`.")
        elif method == "feldt":
            high, low = 1 - (1 - self.raw_alpha) * fdtri(n - 1, (n - 1) * (size - 1), tails)
        else:
            low, high = self.raw_alpha + ndtri(tails) * self.total["std_error"]
        return float(low), float(high)

    def to_frame(self) -> pd.DataFrame:
        """A row per item: its key, its `item_stats`, and alpha without it."""
        dropped = self.alpha_drop["raw_alpha"].rename("alpha_if_dropped")
        return pd.concat([self.keys.rename("key"), self.item_stats, dropped], axis="columns")

    def __float__(self) -> float:
        return self.raw_alpha

    def _sections(self) -> Sections:
        def shown(table: pd.DataFrame, names: Any) -> pd.DataFrame:
            table = table.dropna(axis="columns", how="all").set_axis(names)
            return table.assign(**as_cells(table.filter(["std_error", "var_r"]), 3))

        total = self.total.drop("var_r").to_frame().T
        names = marked(self.keys.index, self.keys.to_numpy() < 0)
        sections: Sections = ["Reliability analysis", shown(total, [""])]
        if self.n_obs is not None:
            methods = ["feldt", "duhachek", *["bootstrap"] * (self._replicates is not None)]
            ends = {method.title(): self.confint(method=method) for method in methods}
            title = f"95% confidence boundaries, n = {self.n_obs:.10g}"
            sections += [title, pd.DataFrame(ends, ["lower", "upper"]).T]
        if len(names) > 2:
            sections += ["Reliability if an item is dropped", shown(self.alpha_drop, names)]
        sections += ["Item statistics", shown(self.item_stats, names)]
        if self.response_freq is not None:
            sections += ["Non missing response frequency for each item", self.response_freq]
        wording = [f"{a}: {b}" for a, b in zip(names, self._wording, strict=True) if b]
        return [*sections, *wording, *self.notes]


@serial
def alpha(
    data: Table | Hetcor,
    *,
    keys: Keys | None = None,
    check_keys: bool = False,
    cumulative: bool = False,
    use: str = "pairwise",
    n_obs: float | None = None,
    n_iter: int = 1,
    seed: Seed = None,
) -> Alpha:
    """Cronbach's alpha of the answers as numbers: R's ``psych::alpha``.

    An ordered categorical counts as its level, if those are numbers, and otherwise as its position
    from 1. Items that run against the rest, and are not reversed, warn. For the alpha of polychoric
    correlations, see `ordinal_alpha`.

    Parameters
    ----------
    data
        The items of one scale, or their covariances or correlations.
    keys
        The names of the items to reverse; a list of names in which those have a minus in front;
        or 1 or -1 for every item.
    check_keys
        Reverse the items that load negatively on the first principal component, and warn.
    cumulative
        Score by the sum of the answered items, and not by their mean.
    use, n_obs
        As in `fa`.
    n_iter, seed
        Above 1, the number of bootstrap replicates for ``confint()``, and their seed.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> scale = alpha(load("bfi").loc[:, "A1":"A5"], keys="A1")
    >>> round(scale.raw_alpha, 3), [round(end, 3) for end in scale.confint()]
    (0.703, [0.685, 0.72])
    """
    check_flags(check_keys=check_keys, cumulative=cumulative)
    if check_keys and keys is not None:
        raise InputError("`check_keys` finds the `keys`. Give one of the two.")
    if (n_iter := check_integer(n_iter, "n_iter", 1)) == 1 and seed is not None:
        raise InputError("`seed` is for the bootstrap. Set `n_iter`, or leave it out.")
    kind = None if isinstance(data, Hetcor) else "cor"
    found = read_correlations(data, cor=kind, use=use, n_obs=n_obs)
    items, rows, notes = found.variables, found.rows, found.notes
    flipped = reversed_items(keys, items)
    if check_keys and (flipped := against_the_rest(found.matrix)).any():
        notes = (*notes, f"{listing(items[flipped])} ran against the rest, and are reversed.")
        warn(notes[-1])
    signs = np.where(flipped, -1, 1)
    matrix = keyed(found, flipped)
    units = signs * (1 if found.deviations is None else found.deviations / found.deviations.max())
    units = units * units[:, None]
    covariance = units * (found.matrix if rows is None else covariances(rows.standard))

    total = _figures(covariance, matrix, found.n_obs)
    others = [np.ix_(*[np.arange(len(items)) != item] * 2) for item in range(len(items))]
    dropped = [_figures(covariance[x], matrix[x], found.n_obs) for x in others if len(items) > 2]
    stats = pd.DataFrame(_item_correlations(covariance, matrix), items)
    scores = frequencies = replicates = None
    if rows is not None:
        frame = as_variables(data)[rows.kept]
        check_size(frame, rows=3)
        answers, mirrors = item_numbers(frame)
        notes += positions_note(frame)
        values = np.where(flipped, mirrors - answers, answers)
        scores = pd.Series(row_scores(values, totals=cumulative), frame.index, name="score")
        total |= {"mean": scores.mean(), "sd": scores.std()}
        stats = _with_answers(stats, pd.DataFrame(values, columns=items), scores.to_numpy())
        frequencies = _frequencies(answers, items)
    if n_iter > 1:
        if rows is None:
            raise InputError("The bootstrap needs the raw data. Leave `n_iter` out.")
        draw = from_rows(rows, shuffle=False, as_cov=True)

        def analyse(stack: Floats) -> Floats:
            return cronbach(usable(stack, definite=False) * units)

        drawn = replicate(draw, analyse, n_iter, as_random(seed), rows.standard.shape, "bootstrap")
        replicates = np.concatenate(drawn)
    return Alpha(
        total=pd.Series(total),
        alpha_drop=pd.DataFrame(dropped or np.nan, items, list(total)[:8], dtype=float),
        item_stats=stats,
        keys=pd.Series(signs, items),
        response_freq=frequencies,
        n_obs=found.n_obs,
        notes=notes,
        _scores=scores,
        _replicates=replicates,
        _wording=[found.wording.get(name, "") for name in items],
    )


def against_the_rest(matrix: Floats) -> Flags:
    """The items that load negatively on the first component."""
    first = components(matrix, 1)[0].ravel()
    return first * np.copysign(1, first.sum()) < 0


def keyed(correlations: Correlations, flipped: Flags) -> Floats:
    """The correlations with these items reversed, and a warning if others should have been."""
    signs = np.where(flipped, -1, 1)
    matrix = correlations.matrix * signs * signs[:, None]
    if (against := against_the_rest(matrix)).any():
        names = listing(correlations.variables[against])
        warn(f"{names} run(s) against the other items. Check `keys`.")
    return matrix


def cronbach(covariance: Floats) -> Any:
    """Of one matrix or a stack."""
    size = covariance.shape[-1]
    own = np.trace(covariance, axis1=-2, axis2=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.float64(size) / (size - 1) * (1 - own / covariance.sum(axis=(-2, -1)))


def rest_correlations(covariance: Floats) -> Floats:
    """Of each item with the sum of the others."""
    variances, sums = np.diag(covariance), covariance.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return (sums - variances) / np.sqrt((sums.sum() - 2 * sums + variances) * variances)


def _figures(covariance: Floats, matrix: Floats, n_obs: float | None) -> dict[str, float]:
    size, pairs = len(matrix), matrix[np.triu_indices(len(matrix), 1)]
    total, own, sums = covariance.sum(), np.trace(covariance), covariance.sum(axis=0)
    # Van Zyl, Neudecker and Nel's (2000) variance of alpha in normal samples.
    spread = total * ((covariance**2).sum() + own**2) - 2 * own * (sums @ sums)
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = 2 * size**2 * spread / ((size - 1) ** 2 * total**3 * (n_obs or math.nan))
        return {
            "raw_alpha": cronbach(covariance),
            "std_alpha": cronbach(matrix),
            "g6": 1 - (1 - squared_multiple_correlations(matrix)).sum() / matrix.sum(),
            "average_r": pairs.mean(),
            "signal_noise": size * pairs.mean() / (1 - pairs.mean()),
            "std_error": np.sqrt(variance),
            "var_r": pairs.var(ddof=1) if size > 2 else math.nan,
            "median_r": float(np.median(pairs)),
        }


def _item_correlations(covariance: Floats, matrix: Floats) -> dict[str, Floats]:
    common = matrix.sum(axis=0) - 1 + squared_multiple_correlations(matrix)
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            "std_r": matrix.sum(axis=0) / np.sqrt(matrix.sum()),
            "r_cor": common / np.sqrt(common.sum()),
            "r_drop": rest_correlations(covariance),
        }


def _with_answers(stats: pd.DataFrame, values: pd.DataFrame, scores: Floats) -> pd.DataFrame:
    both = np.column_stack([values, scores])
    with_scores = pearson(both - np.nanmean(both, axis=0))[-1, :-1]
    first = pd.DataFrame({"n": values.count(), "raw_r": with_scores})
    return pd.concat([first, stats], axis="columns").assign(mean=values.mean(), sd=values.std())


def _frequencies(answers: Floats, items: pd.Index) -> pd.DataFrame | None:
    present = ~np.isnan(answers)
    if len(responses := np.unique(answers[present])) > _MOST_RESPONSES:
        return None
    shares = {f"{x:g}": (answers == x).sum(axis=0) / present.sum(axis=0) for x in responses}
    return pd.DataFrame(shares | {"miss": 1 - present.mean(axis=0)}, items)
