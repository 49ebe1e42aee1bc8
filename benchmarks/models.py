"""Linear and generalised linear models beside R's, from a data frame to the standard errors."""

import numpy as np
import pandas as pd

from benchmarks._harness import report_ratio, time_python, time_r
from r_compat import RSession, Tolerance, assert_matches
from statmine import stats

SAME_STEPS = Tolerance(rtol=1e-8, atol=1e-10, why="rounding only")
INTERPOLATED = Tolerance(rtol=0, atol=1e-3, why="R interpolates its profile, or stops sooner")


def simulated(n_rows: int) -> pd.DataFrame:
    """25 numbers and a factor of five levels, which with the intercept make 30 columns."""
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.normal(size=(25, n_rows)).T, columns=[f"x{j}" for j in range(25)])
    codes = rng.integers(5, size=n_rows)
    y = data.to_numpy() @ np.linspace(-0.4, 0.4, 25) + 0.2 * codes + rng.logistic(size=n_rows)
    return data.assign(g=pd.Categorical.from_codes(codes, list("abcde")), y=y)


def estimates(fit):
    return fit.to_frame()[["estimate", "std_error"]]


def beside(r, job, ours, peer, code, target, tolerance):
    seconds, answer = time_python(ours)
    report_ratio(job, seconds, peer, time_r(r, f"unname({code})"), target)
    assert_matches(answer.to_numpy(), r("answer"), tolerance)


def run(r: RSession, large: int = 1_000_000, small: int = 5_000) -> None:
    d, few = simulated(large), simulated(small)
    r("NULL", d=d, few=few)
    job, code = f"lm, {large:,} × 30", "coef(summary(lm(y ~ ., d)))[, 1:2]"
    beside(r, job, lambda: estimates(stats.lm("y ~ .", d)), "lm", code, 10, SAME_STEPS)

    def logistic(data):
        return stats.glm("y > 0 ~ .", data, family="binomial")

    job, code = f"logistic glm, {large:,} × 30", "coef(summary(glm(y > 0 ~ ., binomial, d)))[, 1:2]"
    beside(r, job, lambda: estimates(logistic(d)), "glm", code, 12, SAME_STEPS)

    r("fit <- glm(y > 0 ~ ., binomial, few)")
    job, code = f"profile intervals, {small:,} × 30", "suppressMessages(confint(fit))"
    beside(r, job, logistic(few).confint, "confint", code, 5, INTERPOLATED)

    formula = "cut(y, c(-Inf, -1, 0, 1, Inf), ordered_result = TRUE) ~ ."
    job, code = (
        f"polr, {small:,} × 29",
        f"coef(summary(MASS::polr({formula}, few, Hess = TRUE)))[, 1:2]",
    )
    beside(r, job, lambda: estimates(stats.polr(formula, few)), "MASS", code, 2, INTERPOLATED)
