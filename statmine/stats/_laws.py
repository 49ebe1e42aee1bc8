"""R's continuous distribution functions, with R's parameters in R's order."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from statmine._core.columns import Floats
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_number


def _laws() -> dict[str, Callable[..., Any]]:
    from scipy import stats

    def pgamma(q: Floats, shape: float, rate: Any = None, scale: Any = None) -> Floats:
        if rate is not None and scale is not None:
            raise InputError("'pgamma' takes `rate` or `scale`, not both.")
        return stats.gamma.cdf(
            q * (1 if rate is None else rate), shape, 0, 1 if scale is None else scale
        )

    return {
        "pbeta": lambda q, shape1, shape2: stats.beta.cdf(q, shape1, shape2),
        "pcauchy": lambda q, location=0, scale=1: stats.cauchy.cdf(q, location, scale),
        "pchisq": lambda q, df, ncp=0: stats.ncx2.cdf(q, df, ncp),
        "pexp": lambda q, rate=1: stats.expon.cdf(q, 0, 1 / rate if rate else 0),
        "pf": lambda q, df1, df2: stats.f.cdf(q, df1, df2),
        "pgamma": pgamma,
        "plnorm": lambda q, meanlog=0, sdlog=1: stats.lognorm.cdf(q, sdlog, 0, math.exp(meanlog)),
        "plogis": lambda q, location=0, scale=1: stats.logistic.cdf(q, location, scale),
        "pnorm": lambda q, mean=0, sd=1: stats.norm.cdf(q, mean, sd),
        "pt": lambda q, df: stats.t.cdf(q, df),
        "punif": lambda q, min=0, max=1: stats.uniform.cdf(q, min, max - min),
        "pweibull": lambda q, shape, scale=1: stats.weibull_min.cdf(q, shape, 0, scale),
    }


def distribution_function(
    law: Any, ordered: Floats, args: Sequence[float], parameters: Mapping[str, float]
) -> Floats:
    """The chances at sorted values, by a function or by R's name for one."""
    if isinstance(law, str):
        name, laws = law, _laws()
        law = laws[check_choice(name, "y", laws)]
        try:
            given = inspect.signature(law).bind(ordered, *args, **parameters).arguments
        except TypeError as error:
            names = ", ".join(list(inspect.signature(law).parameters)[1:])
            raise InputError(f"The parameters of {name!r} are {names}: {error}.") from None
        for parameter, value in list(given.items())[1:]:
            check_number(value, parameter)
    with np.errstate(all="ignore"):
        chances = np.asarray(law(ordered, *args, **parameters), float)
    steps = np.diff(chances.ravel(), prepend=0, append=1)
    if chances.shape != ordered.shape or not (steps > -1e-9).all():
        raise InputError(
            "`y` does not rise from 0 to 1 over the values of `x`. Check its parameters, and that "
            "it is a distribution function, not a density."
        )
    return chances
