"""Ask R all that a linear or generalised linear fit offers, and compare it with ours."""

import re

import numpy as np

from r_compat import Tolerance, assert_matches

CLOSE = Tolerance(rtol=1e-8, atol=1e-10, why="the same steps, so rounding only")
TESTS = Tolerance(rtol=1e-6, atol=1e-9, why="differences of deviances, and far tails")
ANSWERS = """library(splines)
answers <- function(fit) { s <- summary(fit); list(
  names = as.list(names(coef(fit))), coefficients = unname(coef(fit)),
  std_errors = unname(sqrt(diag(vcov(fit)))), fitted = unname(head(fitted(fit), 5)),
  measures = c(deviance(fit), logLik(fit), AIC(fit), BIC(fit), df.residual(fit), nobs(fit)),
  summary = paste(capture.output(s), collapse = "\\n"),
  print = paste(capture.output(fit), collapse = "\\n")) }
"""


def assert_close(ours, theirs, tolerance=CLOSE):
    ours, theirs = (np.array(x, float, ndmin=1) for x in (ours, theirs))
    assert_matches(ours.squeeze(), theirs.squeeze(), tolerance)


def body(text):
    """A print-out without its call, our added remarks, or white space at the ends of lines."""
    text = re.sub(r"\A\s*Call:.*?\n\n", "", str(text), flags=re.DOTALL)
    lines = [line.rstrip() for line in text.strip().splitlines()]
    ours_alone = ("(Failure is", "outside the subset", "with zero weight")
    return "\n".join(line for line in lines if not any(x in line for x in ours_alone)).strip()


def assert_same_fit(fit, theirs, tolerance=CLOSE):
    assert fit.coefficients.index.tolist() == list(theirs["names"])
    assert_close(fit.coefficients, theirs["coefficients"], tolerance)
    assert_close(fit.std_errors, theirs["std_errors"], tolerance)
    assert_close(fit.fitted.head(5), theirs["fitted"], tolerance)
    measures = fit.deviance, fit.loglik, fit.aic, fit.bic, fit.df_residual, fit.n_obs
    assert_close(measures, theirs["measures"], tolerance)
