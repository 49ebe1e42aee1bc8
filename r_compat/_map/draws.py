"""R's random draws, which statmine.rng makes from the same stream."""

from typing import Any

import numpy as np

from r_compat._map import Call, Correction, Entry, Field
from r_compat._map._rules import choice, flag, same, vector
from r_compat._map._statistics import figure

_LAWS = {
    "runif": "min max",
    "rnorm": "mean sd",
    "rexp": "rate",
    "rgamma": "shape rate scale",
    "rchisq": "df ncp",
    "rt": "df ncp",
    "rbeta": "shape1 shape2 ncp",
    "rbinom": "size prob",
    "rmultinom": "size prob",
}
_FAULTS = {
    "stats::rbinom": [
        Correction(
            "R's binomial draws vary too much once the variance passes 50 million",
            lambda call, ours: np.max(call.args["size"] * (p := call.args["prob"]) * (1 - p)) > 5e7,
        )
    ],
    "mvtnorm::rmvnorm": [
        Correction(
            "R's Cholesky factor of a singular matrix gives the wrong covariance",
            lambda call, ours: (
                call.args["method"] == "chol"
                and np.linalg.matrix_rank(call.args["sigma"]) < len(call.args["sigma"])
            ),
        )
    ],
    "MASS::mvrnorm": [
        Correction(
            "Of over 32 variables, the draws depend on the signs that rounding gives eigenvectors",
            lambda call, ours: len(call.args["mu"]) > 32,
            status="not_covered",
        )
    ],
}
_SAMPLE: dict[str, Any] = {"size": "size", "replace": flag(), "prob": "prob"}


def _count(name: str, value: Any, call: Call) -> dict[str, Any]:
    """Of several values, R takes their number."""
    return {name: len(value) if np.ndim(value) else value}


def _draw(r: str, args: dict[str, Any], **options: Any) -> Entry:
    python = f"rng.as_random({{seed}}).{r.partition('::')[2]}({{n}})"
    return Entry(
        r,
        python,
        args={"n": _count} | args,
        fields=[figure()],
        corrections=_FAULTS.get(r, ()),
        seed=True,
        **options,
    )


def _is_count(call: Call) -> bool:
    return call.forms["x"]["type"] in {"double", "integer"} and np.ndim(call.args["x"]) == 0


def _drawn(values: Any) -> Any:
    return np.atleast_1d(np.asarray(values, object))


ENTRIES = [
    *(_draw(f"stats::{law}", same(*names.split())) for law, names in _LAWS.items()),
    _draw("stats::rpois", {"lambda": "lambda_"}),
    _draw("MASS::mvrnorm", same("mu", "Sigma", "tol", "empirical"), defaults={"n": 1}),
    _draw(
        "mvtnorm::rmvnorm",
        {**same("mean", "sigma"), "method": choice(None, ["eigen", "svd", "chol"])},
    ),
    *(
        Entry(
            r,
            f"rng.as_random({{seed}}).sample({{{first}}}) + 1",
            args=_SAMPLE,
            when=when,
            seed=True,
            note="Without the 1, these are positions for `.iloc`.",
        )
        for r, first, when in [("base::sample", "x", _is_count), ("base::sample.int", "n", None)]
    ),
    Entry(
        "base::sample",
        "rng.as_random({seed}).sample({x})",
        args={**_SAMPLE, "x": vector()},
        fields=[Field(both=_drawn)],
        when=lambda call: call.forms["x"]["type"] != "list",
        seed=True,
    ),
]
