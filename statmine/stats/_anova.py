"""Tests of a model's terms, and of models against each other."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from statmine._core.columns import Floats
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_choice, check_integer
from statmine._model.least_squares import Solution, back_solve, lengths_of, upper
from statmine.stats._glm import GeneralizedLinearModel
from statmine.stats._linear import LinearFit
from statmine.stats._lm import LinearModel, least_squares_fitter
from statmine.stats._polr import OrdinalModel
from statmine.stats._rao import score_of_columns, score_of_fits
from statmine.stats._regression import Fitter, Regression


def anova(
    fit: Regression, *others: Regression, type: int = 1, test: str | None = None
) -> pd.DataFrame:
    """R's ``anova`` of one fit or several, and ``car::Anova``.

    Parameters
    ----------
    fit, *others
        One model, to test its terms; or nested models of the same rows, each to be tested against
        the one before it.
    type
        1 tests each term after those before it in the formula. 2 tests it after all that do not
        contain it. 3 tests it after all others, and depends on the contrasts.
    test
        "F", "Chisq" (also "LRT" or "LR"), or for types 2 and 3 "Wald". The default is R's: F for
        `lm`, and for type 1 wherever a dispersion is estimated; otherwise the likelihood ratio.
        Type 1 of a `glm` also has "Rao", the score test. "Cp" gives Mallows' criterion in place
        of a test, for a `glm`'s terms or for several linear models of either kind.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> from statmine.stats import lm
    >>> anova(lm("mpg ~ wt + factor(cyl)", load("mtcars")), type=2).round(3)
                 df   sum_sq  mean_sq  statistic  p_value
    term
    wt            1  118.204  118.204     18.080    0.000
    factor(cyl)   2   95.263   47.632      7.286    0.003
    Residuals    28  183.059    6.538        NaN      NaN
    """
    check_fits(fit, *others)
    type = check_integer(type, "type", 1, 3)
    if others and type != 1:
        raise InputError("`type` has no use when several models are compared. Leave it out.")
    if type > 1 and test is None and not isinstance(fit, LinearModel):
        test = "Chisq"
    if test == "Cp" and type == 1 and isinstance(fit, LinearFit):
        return _with_cp([fit, *others])
    test = chosen_test(fit, test, wald=type > 1)
    if others:
        return _compared([fit, *others], test)
    return _sequential(fit, test) if type == 1 else _partial(fit, type, test)


def check_fits(*fits: object) -> None:
    for fit in fits:
        if not isinstance(fit, Regression):
            raise InputError(f"A model from lm, glm or polr is needed, not a {type(fit).__name__}.")
        fit._sample.check_scale()


def chosen_test(fit: Regression, test: str | None, *, wald: bool = False) -> str:
    if test is None:
        return "Chisq" if fit._df == math.inf else "F"
    allowed = ["F"] * (not isinstance(fit, OrdinalModel)) + ["Chisq", "LRT", "LR"] + ["Wald"] * wald
    allowed += ["Rao"] * (isinstance(fit, GeneralizedLinearModel) and not wald)
    return test if check_choice(test, "test", allowed) in {"F", "Wald", "Rao"} else "Chisq"


def _with_cp(fits: list[Regression]) -> pd.DataFrame:
    table = anova(*fits).drop(columns=["statistic", "p_value"])
    if not len(deviances := table.columns.intersection(["rss", "residual_deviance"])):
        raise InputError("These models have no Cp to compare. Give several fits by lm or glm.")
    largest = min(fits, key=lambda fit: fit.df_residual)
    ranks = largest.n_obs - table["df_residual"]
    return table.assign(cp=table[deviances[0]] + 2 * largest.dispersion * ranks)


def deviance_tests(
    change: Floats, df: Floats, test: str, scale: float | Floats, df_scale: float | Floats
) -> dict[str, Floats]:
    """The test of each `change` of deviance, with a dispersion of `scale` on `df_scale` degrees."""
    with np.errstate(all="ignore"):
        chi_square = np.where(df != 0, change * np.sign(df) / scale, np.nan)
        chi_square[chi_square < 0] = np.nan
        df = np.abs(df)
        if test != "F":
            return {"statistic": chi_square, "p_value": chdtrc(df, chi_square)}
        statistic = chi_square / df
    p_value = np.where(np.isinf(df_scale), chdtrc(df, chi_square), fdtrc(df, df_scale, statistic))
    return {"statistic": statistic, "p_value": p_value}


def _table(
    fit: Regression, names: list[str], change: Floats, df: Floats, tests: dict[str, Floats]
) -> pd.DataFrame:
    index = pd.Index(names, name="term")
    if not isinstance(fit, LinearModel):
        return pd.DataFrame({"df": df.astype(int), "deviance": change, **tests}, index)
    df, change = np.append(df, fit.df_residual).astype(int), np.append(change, fit.deviance)
    columns = {"df": df, "sum_sq": change, "mean_sq": change / np.where(df > 0, df, np.nan)}
    columns |= {name: np.append(values, np.nan) for name, values in tests.items()}
    return pd.DataFrame(columns, index.insert(len(index), "Residuals"))


def _sequential(fit: Regression, test: str) -> pd.DataFrame:
    design = fit._matrix.design
    names, assign, first = (
        design.term_names(),
        design.assign(),
        len(design.terms) - len(design.formula.terms),
    )
    if isinstance(fit, LinearModel):
        owners = assign[fit._solution.used]
        df: Any = np.bincount(owners, minlength=len(names))
        squares: Any = np.bincount(owners, fit._solution.effects[:, 0] ** 2, len(names))
        shown = first + np.flatnonzero(df[first:])  # as in R, a wholly aliased term has no row
        tests = deviance_tests(squares[shown], df[shown], test, fit.dispersion, fit._df)
        return _table(fit, [names[i] for i in shown], squares[shown], df[shown], tests)
    fitter = fit._fitter(fit._matrix)
    models = [np.flatnonzero(assign < stop) for stop in range(first, len(names) + 1)]
    deviances, ranks = np.array([*map(fitter, models)]).T
    df, change = np.diff(ranks, prepend=np.nan), -np.diff(deviances, prepend=np.nan).clip(max=0)
    tested = change
    if test == "Rao":
        scores = [score_of_columns(fit, fit._matrix, *pair) for pair in pairwise(models)]
        tested = np.append(np.nan, scores)
    columns = {
        "df": df,
        "deviance": change,
        "df_residual": fit.df_residual + fit.rank - ranks.astype(int),
        "residual_deviance": deviances,
        **deviance_tests(tested, df, test, fit.dispersion, fit._df),
    }
    return pd.DataFrame(columns, pd.Index(["NULL", *names[first:]], name="term"))


def _partial(fit: Regression, type: int, test: str) -> pd.DataFrame:
    design = fit._matrix.design
    names, assign = design.term_names(), design.assign()
    terms = [{part.variable for part in term} for term in design.terms]
    if type == 3:
        _check_type_3(fit)
    fitter = _wald_fitter(fit) if test == "Wald" else fit._fitter(fit._matrix)
    with_intercept = type == 3 and (test == "Wald" or isinstance(fit, LinearModel))
    whole = fitter(np.arange(len(assign)))
    shown, rows = [i for i, term in enumerate(terms) if term or with_intercept], []
    for i in shown:
        allowed = np.array([type == 3 or not terms[i] < other for other in terms])[assign]
        smaller = fitter(np.flatnonzero(allowed & (assign != i)))
        larger = whole if allowed.all() else fitter(np.flatnonzero(allowed))
        rows.append((max(smaller.deviance - larger.deviance, 0), larger.rank - smaller.rank))
    change, df = np.reshape(rows, (-1, 2)).T
    scale, df_scale = fit.dispersion, fit._df
    if test == "F" and isinstance(fit, GeneralizedLinearModel):
        scale, df_scale = (fit._residuals("pearson") ** 2).sum() / fit.df_residual, fit.df_residual
    tests = deviance_tests(change, df, test, scale, df_scale)
    return _table(fit, [names[i] for i in shown], change, df, tests)


def _check_type_3(fit: Regression) -> None:
    _refuse_aliased(fit, "Type 3 tests are not defined. Use type=2, or remove those terms.")
    design = fit._matrix.design
    crossed = {
        part.variable
        for term in design.terms
        if len(term) > 1
        for part in term
        if not part.every_level
    }
    uncentred = [
        variable.label
        for item, variable in design.variables.items()
        if item in crossed
        and variable.contrasts is not None
        and not np.allclose(variable.contrasts[:, :-1].sum(axis=1), 0)
    ]
    if uncentred:
        warn(
            f"The contrasts of {listing(uncentred)} do not sum to zero, so type 3 tests of lower "
            "terms hold at a reference level, not on average. Fit with contrasts='contr.sum'."
        )


def _refuse_aliased(fit: Regression, remedy: str) -> None:
    if len(aliased := fit.coefficients.index[fit.coefficients.isna()]):
        raise InputError(f"The model has the aliased coefficients {listing(aliased)}. {remedy}")


def _wald_fitter(fit: Regression) -> Fitter:
    """Least squares on the quadratic that the estimates and their covariances define."""
    _refuse_aliased(fit, "Use a likelihood-ratio test, or remove those terms.")
    beta = fit.coefficients.to_numpy()
    whitening = np.linalg.inv(upper(fit._root[: len(beta)].T).T)
    stacked = np.vstack([np.c_[whitening, whitening @ beta], np.zeros(len(beta) + 1)])
    return least_squares_fitter(Solution.of(upper(stacked), len(beta), 0))


def _compared(fits: list[Regression], test: str) -> pd.DataFrame:
    first = fits[0]
    for fit in fits[1:]:
        if _kind(fit) != _kind(first):
            raise InputError("The models must be of one kind, with the same family and link.")
        if len(fit._sample.y) != len(first._sample.y):
            raise InputError(
                f"The models were fitted to {len(first._sample.y):,} and {len(fit._sample.y):,} "
                "rows. Drop the rows that either lacks, and fit both again."
            )
        same = np.array_equal(fit._sample.y, first._sample.y)
        if not (same and np.array_equal(fit._sample.weights, first._sample.weights)):
            raise InputError("The models must have the same response and weights, row for row.")
    by_likelihood = isinstance(first, GeneralizedLinearModel) and first._setup.estimates_theta
    deviances = np.array([-2 * fit.loglik if by_likelihood else fit.deviance for fit in fits])
    left = np.array([fit.df_residual for fit in fits])
    df, change = -np.diff(left, prepend=np.nan), -np.diff(deviances, prepend=np.nan)
    total, gain = (
        ("rss", "sum_sq") if isinstance(first, LinearModel) else ("residual_deviance", "deviance")
    )
    largest = fits[left.argmin()]
    columns = {"df_residual": left, total: deviances, "df": df, gain: change}
    if test == "Rao":
        change = np.append(np.nan, [score_of_fits(*pair) for pair in pairwise(fits)])
    table = pd.DataFrame(
        columns | deviance_tests(change, df.round(), test, largest.dispersion, largest._df),
        pd.Index([fit.formula for fit in fits], name="model"),
    )
    if by_likelihood:
        table.insert(0, "theta", [getattr(fit, "theta", None) for fit in fits])
        return table.assign(residual_deviance=-deviances / 2).rename(columns={total: "loglik"})
    return table


def _kind(fit: Regression) -> object:
    if isinstance(fit, GeneralizedLinearModel):
        return fit._setup.family
    return fit.method if isinstance(fit, OrdinalModel) else "lm"


def vif(fit: Regression) -> pd.DataFrame:
    """How much the other terms inflate each term's variance: ``car::vif``.

    `gvif` is the usual factor for a term of one column, and Fox and Monette's generalisation for
    others. `adjusted`, gvif^(1 / (2 df)), compares with the square root of the usual factor.

    Parameters
    ----------
    fit
        A model from `lm`, `glm` or `polr`, with at least two terms.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> from statmine.stats import lm
    >>> vif(lm("mpg ~ wt + factor(cyl)", load("mtcars")))["gvif"].round(2).tolist()
    [2.58, 2.58]
    """
    check_fits(fit)
    _refuse_aliased(fit, "Their inflation is infinite; remove those terms.")
    design = fit._matrix.design
    if len(design.formula.terms) < 2:
        raise InputError("The model needs at least two terms for one to inflate another.")
    if not design.formula.intercept:
        warn("The model has no intercept, so these factors count the columns' means as overlap.")
    first = len(design.terms) - len(design.formula.terms)
    assign, root = design.assign()[first:], fit._root[first : len(fit.coefficients)]
    triangle = upper((root / lengths_of(root, 1)[:, None]).T)
    # A term's block of the correlations, and its block of their inverse, give the factor.
    sides, sizes = (
        (triangle, back_solve(triangle, np.eye(len(triangle))).T),
        np.array(design.sizes()[first:]),
    )
    logs = np.array(
        [
            sum(2 * np.log(np.abs(upper(side[:, assign == i]).diagonal())).sum() for side in sides)
            for i in range(first, len(design.terms))
        ]
    )
    columns = {"gvif": np.exp(logs), "df": sizes, "adjusted": np.exp(logs / (2 * sizes))}
    return pd.DataFrame(columns, pd.Index(design.term_names()[first:], name="term"))
