"""Drop or add one term at a time."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from statmine._core.columns import Table, as_frame, refuse_missing_rows
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_choice, check_integer, check_names, check_number
from statmine._core.progress import counted
from statmine._model.design import DesignMatrix
from statmine._model.formula import Formula, Term, expand_formula, term_name
from statmine._model.frame import model_frame
from statmine._model.syntax import deparse, names_in, parse
from statmine.stats._anova import check_fits, chosen_test, deviance_tests
from statmine.stats._linear import LinearFit
from statmine.stats._lm import LinearModel
from statmine.stats._rao import score_of_columns
from statmine.stats._regression import Regression, matrix_of

Fit = TypeVar("Fit", bound=Regression)


def drop1(
    fit: Regression, scope: str | None = None, *, test: str | None = None, k: float = 2
) -> pd.DataFrame:
    """The model without each term in turn: R's ``drop1``.

    Parameters
    ----------
    fit
        A model from `lm`, `glm` or `polr`.
    scope
        The terms to drop, such as ``"~ a + b"``; by default, those that no other term contains.
    test
        "F", "Chisq", or for a `glm` "Rao". The default is F wherever a dispersion is estimated.
    k
        The penalty for each coefficient in `aic`. For `lm` that is R's ``extractAIC``, which
        differs from the fit's `aic` by a constant.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> from statmine.stats import lm
    >>> drop1(lm("mpg ~ wt + qsec", load("mtcars")))["aic"].round(1).to_dict()
    {'<none>': 63.9, 'wt': 111.8, 'qsec': 73.2}
    """
    check_fits(fit)
    own = fit._matrix.design.formula.terms
    terms = _droppable(own, ()) if scope is None else list(_scope(fit, scope).terms)
    if absent := _lacking(terms, own):
        raise InputError(
            f"`scope` has {listing([*map(term_name, absent)])}, which the model lacks."
        )
    return _changes(fit, fit._matrix, terms, -1, chosen_test(fit, test), check_number(k, "k", 0))


def add1(
    fit: Regression, scope: Any, data: Table | None = None, *, test: str | None = None, k: float = 2
) -> pd.DataFrame:
    """The model with each further term in turn: R's ``add1``.

    Parameters
    ----------
    fit, test, k
        As in `drop1`.
    scope
        A formula such as ``"~ . + a + b"``, or a larger fit. A term is tried if the model has all
        those that it contains.
    data
        The fit's data, if `scope` is a formula with variables that the fit lacks.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> from statmine.stats import lm
    >>> cars = load("mtcars")
    >>> add1(lm("mpg ~ wt", cars), "~ . + qsec + drat", cars)["aic"].round(1).to_dict()
    {'<none>': 73.2, 'qsec': 63.9, 'drat': 74.2}
    """
    check_fits(fit)
    upper = _scope(fit, scope)
    terms = _addable(fit._matrix.design.formula.terms, upper.terms)
    if not terms:
        raise InputError("`scope` has no term that could be added to the model.")
    matrix = _with_terms(_with_variables(fit, scope, upper, data), terms, [])
    return _changes(fit, matrix, terms, 1, chosen_test(fit, test), check_number(k, "k", 0))


def step(
    fit: Fit,
    scope: Any = None,
    data: Table | None = None,
    *,
    direction: str | None = None,
    k: float = 2,
    steps: int = 1000,
) -> Fit:
    """Drop or add the term that most lowers AIC, until none does: R's ``step``.

    Every model has the rows of `fit`. The result's `steps` lists the changes. Its p-values take no
    account of the search.

    Parameters
    ----------
    fit
        The model to start from.
    scope
        The largest model, as a formula or a fit; or a dict of "lower" and "upper". A dot stands
        for the terms of `fit`, which is the default.
    data
        The fit's data, if `scope` is a formula with variables that the fit lacks.
    direction
        "both", "backward" or "forward". As in R, the default is "backward" without a `scope`.
    k
        The penalty for each coefficient: 2 for AIC, or log(n) for BIC.
    steps
        The most changes to make.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> from statmine.stats import lm
    >>> step(lm("mpg ~ .", load("mtcars"))).formula
    'mpg ~ wt + qsec + am'
    """
    check_fits(fit)
    direction = ("backward" if scope is None else "both") if direction is None else direction
    check_choice(direction, "direction", ("both", "backward", "forward"))
    k, steps = check_number(k, "k", 0), check_integer(steps, "steps", 0)
    if not math.isfinite(fit._criterion(k)):
        raise InputError("This model has no finite AIC to compare. Use drop1 with an F test.")
    bounds = dict(scope) if isinstance(scope, Mapping) else {"upper": scope}
    check_names(bounds, "scope", ["lower", "upper"], "bounds")
    lower = _scope(fit, bounds.get("lower") or "~ 1").terms
    upper = _scope(fit, bounds.get("upper") or "~ .")
    own = fit._matrix.design.formula.terms
    if absent := _lacking(lower, own):
        raise InputError(
            f"The model lacks {listing([*map(term_name, absent)])} of the lower scope."
        )
    if direction != "backward" and (absent := _lacking(own, upper.terms)):
        raise InputError(
            f"The upper scope lacks {listing([*map(term_name, absent)])}. Write '~ . + '."
        )
    if direction == "forward" and not _lacking(upper.terms, own):
        raise InputError("There is no term to add. Give the largest model as `scope`.")
    if direction != "backward":
        fit = replace(fit, _matrix=_with_variables(fit, bounds.get("upper"), upper, data))
    path = [("", fit.df_residual, fit.deviance, fit._criterion(k))]
    while len(path) <= steps and (move := _best_move(fit, lower, upper, direction, k)):
        sign, term = move
        changed = _with_terms(fit._matrix, [term] * (sign > 0), [term] * (sign < 0))
        better = fit._refit(changed)
        if better._criterion(k) >= fit._criterion(k) + 1e-7:
            break
        fit, change = better, f"{'+' if sign > 0 else '-'} {term_name(term)}"
        path.append((change, fit.df_residual, fit.deviance, fit._criterion(k)))
    columns = ["step", "df_residual", "residual_deviance", "aic"]
    return replace(fit, steps=pd.DataFrame(path, columns=columns))


def update(fit: Fit, formula: str, data: Table | None = None) -> Fit:
    """The same kind of model, of the same rows, with other terms: R's ``update``.

    Parameters
    ----------
    fit
        A model from `lm`, `glm` or `polr`.
    formula
        Such as ``". ~ . - a + b:c"``, where a dot stands for what the model has.
    data
        The fit's data, if `formula` has variables that the fit lacks.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> from statmine.stats import lm
    >>> update(lm("mpg ~ wt * hp", load("mtcars")), ". ~ . - wt:hp").formula
    'mpg ~ wt + hp'
    """
    check_fits(fit)
    own = fit._matrix.design.formula
    response, tilde, terms = str(formula).partition("~")
    if not tilde or response.strip() not in {"", "."}:
        raise InputError(
            f"`formula` is {formula!r}; it must be text such as '. ~ . + a'. For another "
            "response, fit a new model."
        )
    new = _scope(fit, f"~ {int(own.intercept)} + {terms}")
    if new.offsets or (own.offsets and "." not in names_in(parse(f"~ {terms}"))):
        raise InputError("`update` cannot change the offset. Fit a new model.")
    if not new.intercept and not isinstance(fit, LinearFit):
        raise InputError("An ordinal model needs its intercepts. Leave them in the formula.")
    if fit.n_missing and set(own.predictors) - set(new.predictors):
        warn(
            f"The new model also leaves out the {fit.n_missing:,} incomplete rows, so that the two "
            "can be compared. R would take back those that it can; to do so, fit a new model."
        )
    whole = str(replace(own, terms=new.terms, intercept=new.intercept))
    matrix = _with_variables(fit, formula, new, data)
    return fit._refit(matrix.with_formula(expand_formula(whole, [])))


def _best_move(
    fit: Regression, lower: tuple[Term, ...], upper: Formula, direction: str, k: float
) -> tuple[int, Term] | None:
    own, move, best = fit._matrix.design.formula.terms, None, fit._criterion(k)
    dropped = [] if direction == "forward" else _droppable(own, lower)
    added = [] if direction == "backward" else _addable(own, upper.terms)
    for sign, terms in (-1, dropped), (1, added):
        if not terms:
            continue
        matrix = fit._matrix if sign < 0 else _with_terms(fit._matrix, terms, [])
        table = _changes(fit, matrix, terms, sign, "Chisq", k).iloc[1:]
        if sign < 0 and len(idle := np.flatnonzero(table["df"] == 0)):
            return sign, terms[idle[-1]]  # an aliased term goes first
        scores = np.where(table["df"] > 0, table["aic"], np.inf)
        if scores.min() < best:
            move, best = (sign, terms[scores.argmin()]), scores.min()
    return move


def _changes(
    fit: Regression, matrix: DesignMatrix, terms: list[Term], sign: int, test: str, k: float
) -> pd.DataFrame:
    """The table of dropping (`sign` -1) or adding (1) each term, all of which `matrix` has."""
    keys = [frozenset(part.variable for part in term) for term in matrix.design.terms]
    own = {frozenset(), *map(frozenset, fit._matrix.design.formula.terms)}
    assign, fitter = matrix.design.assign(), fit._fitter(matrix)
    present = np.array([key in own for key in keys], bool)[assign]
    models = [np.flatnonzero(present ^ (assign == keys.index(frozenset(term)))) for term in terms]
    fits = map(fitter, counted(models, len(models), "Models"))
    deviances, ranks = np.array([(fit.deviance, fit.rank), *fits]).T
    df, change = sign * (ranks - fit.rank), (sign * (fit.deviance - deviances)).clip(0)
    with np.errstate(all="ignore"):
        # Twice the log-likelihood that each model loses to the fit.
        lost = (deviances - fit.deviance) / fit.dispersion
        if isinstance(fit, LinearFit) and fit.family.name == "gaussian":
            lost = fit.n_obs * np.log(deviances / fit.deviance)
        aic = fit._criterion(k) + np.append(0, lost[1:]) + k * (ranks - fit.rank)
        left = fit.df_residual - df * (sign > 0)  # those of the larger model
        scale = np.minimum(deviances, fit.deviance) / left
    if test == "Rao":
        pairs = [(np.flatnonzero(present), model)[::sign] for model in models]
        lost[1:] = [score_of_columns(fit, matrix, *pair) / fit.dispersion for pair in pairs]
    tests = (
        deviance_tests(change, df, test, scale, left)
        if test == "F"
        else deviance_tests(np.abs(lost), df, test, 1, 1)
    )
    df[0] = change[0] = np.nan
    linear = isinstance(fit, LinearModel)
    sizes = {"sum_sq": change, "rss": deviances} if linear else {"deviance": deviances}
    index = pd.Index(["<none>", *map(term_name, terms)], name="term")
    return pd.DataFrame({"df": df, **sizes, "aic": aic, **tests}, index)


def _scope(fit: Regression, scope: Any) -> Formula:
    if isinstance(scope, Regression):
        return scope._matrix.design.formula
    if not isinstance(scope, str):
        raise InputError(f"`scope` is {scope!r}; it must be a fit, or text such as '~ . + a'.")
    return expand_formula(scope, [], one_sided=None, dot=fit._matrix.design.formula.terms)


def _lacking(terms: Any, present: Any) -> list[Term]:
    known = set(map(frozenset, present))
    return [term for term in terms if frozenset(term) not in known]


def _droppable(terms: tuple[Term, ...], lower: tuple[Term, ...]) -> list[Term]:
    crossed = [set(term) for term in terms if len(term) > 1]
    return [term for term in _lacking(terms, lower) if not any(set(term) < x for x in crossed)]


def _addable(terms: tuple[Term, ...], upper: tuple[Term, ...]) -> list[Term]:
    absent = _lacking(upper, terms)
    return [x for x in absent if len(x) == 1 or not any(set(other) < set(x) for other in absent)]


def _with_terms(matrix: DesignMatrix, added: list[Term], dropped: list[Term]) -> DesignMatrix:
    formula = matrix.design.formula
    changed = replace(formula, terms=(*_lacking(formula.terms, dropped), *added))
    # Read again, so that terms and their variables take the order that R's update() gives.
    return matrix.with_formula(expand_formula(str(changed), []))


def _with_variables(
    fit: Regression, scope: Any, upper: Formula, data: Table | None
) -> DesignMatrix:
    """The fit's matrix, holding every variable of `upper`."""
    matrix, sample = fit._matrix, fit._sample
    if not (new := [item for item in upper.predictors if item not in matrix.values]):
        return matrix
    if isinstance(scope, Regression):
        if not np.array_equal(scope._sample.kept, sample.kept) or not scope._sample.index.equals(
            sample.index
        ):
            raise InputError("`scope` was fitted to other rows. Drop the incomplete rows first.")
        return matrix.joined(scope._matrix)
    names = [*map(deparse, new)]
    if data is None:
        raise InputError(f"The fit does not hold {listing(names)}. Pass its data as `data`.")
    table = as_frame(data)
    if len(table) != len(sample.kept) or not table.index[sample.kept].equals(sample.index):
        raise InputError("`data` must have the rows that the model was given, in the same order.")
    frame = model_frame(f"~ {' + '.join(names)}", table, one_sided=True, for_design=True)
    frame = frame.subset(sample.kept)
    remedy = "Models must share their rows, so drop those and fit again."
    refuse_missing_rows(frame.incomplete(), frame.index, f"One of {listing(names)}", remedy)
    return matrix.joined(matrix_of(frame, sample.contrasts))
