"""Read a response as its family does."""

from dataclasses import replace
from typing import Any

import numpy as np

from statmine._core.columns import (
    Flags,
    Floats,
    as_factor,
    as_floats,
    column_label,
    kind_of,
    rows_where,
)
from statmine._core.errors import InputError, listing, warn
from statmine._model.encoding import level_names
from statmine._model.frame import ModelFrame
from statmine.stats._families import BINOMIAL, Family, is_whole
from statmine.stats._lm import numeric_response
from statmine.stats._regression import Sample


def read_response(
    frame: ModelFrame, family: Family, contrasts: Any
) -> tuple[Sample, Floats, tuple[str, ...]]:
    """The sample, each row's binomial trials, and a note if a success needs explaining."""
    label = f"The response, {listing(list(frame.response))},"

    def refuse(outside: Flags, rule: str) -> None:
        if outside.any():
            where = rows_where(outside, frame.index)
            raise InputError(
                f"{label} is out of range in {where}: the {family.name} family {rule}."
            )

    trials = None
    notes: tuple[str, ...] = ()
    first = next(iter(frame.response.values()))
    if family.variance != BINOMIAL:
        y = numeric_response(frame)
        if family.name == "Gamma" or family.variance == "mu^3":
            refuse(y <= 0, "needs values above 0. Correct them, or choose another family")
        elif family.variance != "constant":
            refuse(y < 0, "takes no negative values. Correct them, or choose another family")
    elif len(frame.response) == 2:
        wins, losses = (as_floats(x, column_label(name)) for name, x in frame.response.items())
        refuse((wins < 0) | (losses < 0), "needs cbind(successes, failures), neither negative")
        trials = wins + losses
        y = wins / np.where(trials > 0, trials, 1)
    elif len(frame.response) == 1 and kind_of(first) in {"text", "factor", "ordered"}:
        y, notes = _successes(first, label)
    else:
        y = numeric_response(frame)
        refuse(
            (y < 0) | (y > 1),
            "needs values from 0 to 1. Write factor(y) for classes, or cbind(successes, failures)",
        )
    sample = Sample.of(frame, y, contrasts)
    sample.check_scale()
    if trials is not None:
        sample = replace(sample, weights=sample.weights * trials)
        if not sample.weights.any():
            raise InputError(f"{label} has no trials in any row, which leaves nothing to fit.")
    else:
        trials = sample.weights
    if family.name == "binomial" and not (is_whole(y * trials) and is_whole(trials)):
        warn(
            "The successes or trials are not whole numbers, so the log-likelihood and AIC round "
            "them. Give the trials as `weights`, or use the quasibinomial family."
        )
    elif family.name == "poisson" and not is_whole(y):
        warn(f"{label} is not all whole numbers, so the AIC is infinite. Use quasipoisson.")
    return sample, trials, notes


def _successes(column: Any, label: str) -> tuple[Floats, tuple[str, ...]]:
    """As in R, every level but the first is a success."""
    factor = as_factor(column, label).without_unused()
    first, *others = level_names(factor.levels.tolist(), label)
    if not others:
        raise InputError(f"{label} is {first!r} in every row used. It needs two classes.")
    plain = len(others) == 1 and kind_of(column) != "text"
    notes = () if plain else (f"(Failure is {first!r}; success is {listing(others)})",)
    return (factor.codes > 0).astype(np.float64), notes
