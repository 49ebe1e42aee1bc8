"""The rows that each of `train`'s resamples fits to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Integers, as_series
from statmine._core.errors import InputError, listing
from statmine._core.options import check_choice, check_integer
from statmine.rng import RRandom
from statmine.tuning._splits import (
    check_samples_fit,
    create_data_partition,
    create_folds,
    create_resample,
)

# Each scheme's options, with caret's defaults.
_SCHEMES: dict[str, dict[str, float]] = {
    "boot": {"number": 25},
    "cv": {"number": 10},
    "repeatedcv": {"number": 10, "repeats": 1},
    "LGOCV": {"number": 25, "p": 0.75},
    "LOOCV": {},
    "oob": {},
    "none": {},
}
_LARGEST_SEED = 2**31 - 1


@dataclass(frozen=True)
class Plan:
    """`rows` has the training rows of each resample, by its name. The rest are held out."""

    scheme: str
    title: str
    rows: dict[str, Integers]


def draw_plan(
    y: pd.Series, scheme: str, given: dict[str, Any], index: Any, random: RRandom
) -> Plan:
    """`given` has the options `number`, `repeats` and `p`, each None if left out."""
    check_choice(scheme, "resampling", _SCHEMES)
    given = {name: value for name, value in given.items() if value is not None}
    # caret draws its resamples from a stream of their own.
    own = RRandom(int(random.sample(_LARGEST_SEED, 1)[0]) + 1, sample_kind=random.sample_kind)
    if index is not None:
        if unused := [*given, *["resampling"] * (scheme != "boot")]:
            raise InputError(f"`{unused[0]}` has no use with `index`, which gives the resamples.")
        rows = _given_rows(index, len(y))
        return Plan("index", f"Given ({len(rows)} resamples)", rows)
    for name in given.keys() - _SCHEMES[scheme].keys():
        users = [other for other, options in _SCHEMES.items() if name in options]
        raise InputError(f"`{name}` has no use with {scheme!r}, only with {listing(users)}.")
    return Plan(scheme, *_draw(y, scheme, _SCHEMES[scheme] | given, own))


def _draw(
    y: pd.Series, scheme: str, options: dict[str, Any], random: RRandom
) -> tuple[str, dict[str, Integers]]:
    if scheme in {"none", "oob"}:
        return "None" if scheme == "none" else "Out of bag", {}
    if scheme == "LOOCV":
        folds = create_folds(y, len(y), return_train=True)
        return "Leave-One-Out Cross-Validation", _named("Fold", folds)
    number = check_integer(options["number"], "number", 2 if "cv" in scheme else 1)
    if scheme == "boot":
        samples = create_resample(y, number, seed=random)
        return f"Bootstrapped ({number} reps)", _named("Resample", samples)
    if scheme == "LGOCV":
        samples = create_data_partition(y, p=options["p"], times=number, seed=random)
        title = f"Repeated Train/Test Splits ({number} reps, {options['p']:.0%})"
        return title, _named("Resample", samples)
    if scheme == "cv":
        folds = create_folds(y, number, return_train=True, seed=random)
        return f"Cross-Validated ({number} fold)", _named("Fold", folds)
    repeats = check_integer(options["repeats"], "repeats", 1)
    check_samples_fit(repeats * min(number, len(y)), len(y))
    rounds = [create_folds(y, number, return_train=True, seed=random) for _ in range(repeats)]
    return f"Cross-Validated ({number} fold, repeated {repeats} times)", {
        f"{fold}.{repeat}": rows
        for repeat, folds in _named("Rep", rounds).items()
        for fold, rows in _named("Fold", folds).items()
    }


def _named(stem: str, items: Sequence[Any]) -> dict[str, Any]:
    width = len(str(len(items)))
    return {f"{stem}{number:0{width}}": item for number, item in enumerate(items, 1)}


def _given_rows(index: Any, count: int) -> dict[str, Integers]:
    problem = (
        "`index` must be a list or dict with the training rows of each resample, as positions "
        f"from 0 to {count - 1:,}, such as `create_folds(y, return_train=True)` gives."
    )
    if not isinstance(index, Mapping | list | tuple) or not len(index):
        raise InputError(problem)
    found = {}
    for name, given in (index if isinstance(index, Mapping) else _named("Resample", index)).items():
        rows = as_series(given, "Each item of `index`").to_numpy()
        if rows.dtype.kind not in "iu" or not len(rows) or rows.min() < 0 or rows.max() >= count:
            raise InputError(problem)
        if len(np.unique(rows)) == count:
            raise InputError(f"{name} of `index` trains on every row, and so holds none out.")
        found[str(name)] = rows.copy()
    return found
