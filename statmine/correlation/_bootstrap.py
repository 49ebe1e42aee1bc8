"""Percentile intervals for a mixed correlation matrix."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Table
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_flags, check_integer, check_number
from statmine._core.printing import frame_text
from statmine._core.repeat import repeat, task_seeds
from statmine._core.result import Result, frozen
from statmine._core.shapes import as_variables
from statmine._core.threads import spans
from statmine.correlation._columns import declared_ordinal, read_table, take_rows
from statmine.correlation._estimate import Summary
from statmine.correlation._hetcor import hetcor
from statmine.correlation._matrix import fit_pairs
from statmine.correlation._weights import weighting
from statmine.rng import RRandom, Seed, as_random

_REPLICATES_PER_TASK = 20
_MOST_ESTIMATES = 200_000_000


@frozen
class HetcorBootstrap(Result):
    """`replicates` has a row for each resample and a column for each row of `to_frame()`."""

    level: float
    replicates: Floats
    _table: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        return self._table.copy()

    def _text(self) -> str:
        title = (
            f"{100 * self.level:g}% percentile intervals from {len(self.replicates):,} resamples"
        )
        return f"{title}\n{frame_text(self._table.round(4))}"


def hetcor_bootstrap(
    data: Table,
    *,
    replicates: int = 1000,
    level: float = 0.95,
    seed: Seed = None,
    ordinal: str | Iterable[Hashable] = (),
    use: str = "complete",
    ml: bool = False,
    polyserial: str = "two-step",
    correct: float = 0.0,
    sampling_weights: Column | str = None,
) -> HetcorBootstrap:
    """Percentile intervals for each entry of `hetcor`'s unrepaired matrix, by resampling rows.

    Unlike the two-step standard errors, these allow for the thresholds being estimated. The fits
    go through joblib, and a `seed` gives the same result on any number of workers.

    Parameters
    ----------
    data, ordinal, use, ml, polyserial, correct
        As in `hetcor`.
    replicates
        The number of resamples.
    level
        The intervals' coverage.
    seed
        A number, or an `RRandom` stream.
    sampling_weights
        A survey's weights: a column or its name. Rows are drawn with equal chances, and keep them.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> items = load("bfi")[["A1", "A2"]]
    >>> hetcor_bootstrap(items, seed=1).to_frame()[["conf_low", "conf_high"]].round(2)
       conf_low  conf_high
    0     -0.45      -0.37
    """
    check_flags(ml=ml)
    replicates = check_integer(replicates, "replicates", 2)
    level, frame = check_number(level, "level", 0, 1, strict=True), as_variables(data)
    weighed = weighting(None, sampling_weights)
    declared = declared_ordinal(ordinal, weighed.variables(frame.columns))
    if replicates * frame.shape[1] ** 2 / 2 > _MOST_ESTIMATES:
        raise InputError(f"That makes over {_MOST_ESTIMATES:,} estimates. Lower `replicates`.")
    settings: dict[str, Any] = {"ml": ml, "polyserial": polyserial, "correct": correct}
    reading: dict[str, Any] = {
        "ordinal": declared,
        "use": use,
        "sampling_weights": sampling_weights,
    }
    fit = hetcor(frame, pd=False, std_err=False, **reading, **settings)
    samples = read_table(frame, declared, weighed, fit.listwise, std_err=False).samples
    seeds = task_seeds(as_random(seed), replicates)
    settings |= {"correct": float(correct), "test": False}
    tasks = [(samples, seeds[slice(*x)], settings) for x in spans(replicates, _REPLICATES_PER_TASK)]
    estimates = np.vstack(repeat(_refit, tasks, len(tasks), "bootstrap"))

    table = fit.to_frame()[["x", "y", "type", "estimate", "n_obs"]]
    drawn = pd.DataFrame(estimates, copy=False)
    if (short := (drawn.count() < replicates) & table.estimate.notna()).any():
        pairs = list(zip(table.x[short], table.y[short], strict=True))
        warn(f"Some resamples have no estimate for {listing(pairs)}, and were left out there.")
    low, high = drawn.quantile([(1 - level) / 2, (1 + level) / 2]).to_numpy()
    table = table.assign(std_error=drawn.std(), conf_low=low, conf_high=high)
    return HetcorBootstrap(level, estimates, table.assign(n_obs=table.pop("n_obs")))


def _refit(samples: list[Any], seeds: list[int], settings: dict[str, Any]) -> Floats:
    n_rows, pairs, estimates = len(samples[0].values), np.triu_indices(len(samples), 1), []
    for seed in seeds:
        resample = take_rows(samples, RRandom(seed).sample(n_rows, replace=True))
        estimates.append(fit_pairs(resample, **settings)[Summary._fields.index("rho")][pairs])
    return np.array(estimates)
