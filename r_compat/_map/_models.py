"""The fields and corrections that fits of lm, glm and polr share with their methods."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from r_compat._compare import Tolerance
from r_compat._map._entry import Call, Correction, Field
from r_compat._map._statistics import SOLVED, TAIL, Scaled, figure

# MASS's polr and glm.nb stop short of the maximum, and polr takes differences for derivatives.
# R's score test takes its weights from the step before the last.
SEARCHED = Scaled(rtol=2e-3, share=2e-4, why="R's search stops early")
_FITTERS = {"stats::lm", "stats::aov", "stats::glm", "MASS::glm.nb", "MASS::polr"}
SEARCHED_TAIL = Tolerance(rtol=2e-2, atol=1e-15, why=f"{SEARCHED.why}, and subtracts from 1")


def fit_of(call: Call) -> Call:
    """The call that made the model. `Call.root` would go on to its family, or to its data."""
    return call if call.function in _FITTERS or not call.origins else fit_of(call.origins[0])


def is_searched(call: Call) -> bool:
    if call.function:
        return (
            fit_of(call).function in {"MASS::polr", "MASS::glm.nb"}
            or call.args.get("test") == "Rao"
        )
    return "zeta" in call.result or "theta" in call.result


def estimated(
    r: str | Callable[[Call], Any] = "", python: Any = None, *, is_tail: bool = False, **more: Any
) -> list[Field]:
    """A figure that is as exact as the fit behind it."""
    exact, rough = (TAIL, SEARCHED_TAIL) if is_tail else (SOLVED, SEARCHED)
    return [
        figure(r, python, exact, when=lambda call: not is_searched(call), **more),
        figure(r, python, rough, when=is_searched, **more),
    ]


def columns(ours: dict[str, str], table: Callable[[Call], Any], suffix: str = "") -> list[Field]:
    """Of a table: for each of our columns, the headings that R may give it, between commas."""
    return [
        part
        for name, headings in ours.items()
        for heading in headings.split(",")
        for part in estimated(
            lambda call, heading=heading: table(call).get(heading),  # type: ignore[misc]
            f"{suffix}[{name!r}]",
            is_tail=name == "p_value",
            name=heading.strip(),
        )
    ]


def family_of(call: Call) -> tuple[str, str]:
    family = fit_of(call).result.get("family") or {"family": "gaussian", "link": "identity"}
    return family["family"], family["link"]


def _has_zero_weight(call: Call, ours: Any) -> bool:
    weights = fit_of(call).result["prior.weights"]
    return family_of(call)[0] == "gaussian" and not np.all(weights)


ZERO_WEIGHT = Correction(
    "R gives a Gaussian glm with a zero weight an infinite AIC", _has_zero_weight, ["aic", "value"]
)
HIGH_DEGREE = Correction(
    "R's polynomial contrasts of so many levels are lost to rounding; the fitted values agree",
    lambda call, ours: (
        any(re.search(r"\^21\b", name) for name in ours.coefficients.index)
        and np.allclose(ours.fitted, call.result["fitted.values"], 1e-6)
    ),
)
FIT_CORRECTIONS = [
    ZERO_WEIGHT,
    HIGH_DEGREE,
    Correction(
        "The data are separated, so some coefficients are infinite, and both fits just stop",
        lambda call, ours: ours.separated,
        status="not_covered",
    ),
    Correction(
        "R stops before the maximum of the likelihood, which statmine's is nearer",
        lambda call, ours: (
            ours.converged and ours.deviance < call.result["deviance"] * (1 - 1e-6)
            if "theta" not in call.result
            else 2 * ours.loglik > call.result["twologlik"] + 1e-6
        ),
    ),
]
