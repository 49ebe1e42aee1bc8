"""train, the function."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Table
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import as_list, check_choice, check_flags, check_integer, check_number
from statmine.rng import RRandom, Seed, as_random
from statmine.tuning._ensemble_learners import BaggedTrees, RandomForest
from statmine.tuning._learners import ALL, Generalized, Guess, Learner, Linear
from statmine.tuning._problem import Problem
from statmine.tuning._resampling import Plan, draw_plan
from statmine.tuning._result import Tuned
from statmine.tuning._scoring import (
    SMALLER_IS_BETTER,
    Outcome,
    judge,
    measures_for,
    needs_chances,
    run_resamples,
)
from statmine.tuning._tree_learners import Cart

_LEARNERS: dict[str, type[Learner]] = {
    "rpart": Cart,
    "rf": RandomForest,
    "treebag": BaggedTrees,
    "lm": Linear,
    "glm": Generalized,
}
_USUAL_LENGTH, _USUAL_TOLERANCE = 3, 1.5
_SEEDS = 1_000_000
_POOLED = {"LOOCV", "oob"}  # these give one score, of all the rows' predictions together


def train(
    formula: str,
    data: Table,
    *,
    method: str = "rpart",
    tune_length: int = 3,
    tune_grid: Table | Column | None = None,
    resampling: str = "boot",
    number: int | None = None,
    repeats: int | None = None,
    p: float | None = None,
    index: list[Column] | Mapping[str, Column] | None = None,
    metric: str | None = None,
    selection: str = "best",
    tolerance: float | None = None,
    weights: Column | str | None = None,
    na_action: str = "fail",
    expand_factors: bool = True,
    save_predictions: bool = False,
    seed: Seed = None,
    **options: Any,
) -> Tuned:
    """Choose a model's parameter by resampling, and fit it to all rows: ``caret::train``.

    A numeric outcome is a regression, and any other a classification. The resamples go through
    joblib, with the same result on any backend.

    Parameters
    ----------
    formula, data
        An R formula, and the table that holds its variables.
    method
        "rpart", which tunes `cp`; "rf", a random forest, which tunes `mtry`; or "treebag", "lm" or
        "glm", which have nothing to tune.
    tune_length, tune_grid
        How many of caret's default candidates to try; or your own, as in ``{"cp": [0, 0.01]}``.
    resampling
        "boot", "cv", "repeatedcv", "LOOCV", "LGOCV" (repeated splits), "oob" (out of bag, for
        "rf" and "treebag"), or "none" to fit one candidate.
    number, repeats, p
        The samples (25) or folds (10); the repeats of "repeatedcv" (1); and the share that "LGOCV"
        trains on (0.75).
    index
        The training rows of each of your own resamples, as positions among the rows used.
    metric
        For classes "accuracy" or "kappa"; "roc", "sens" or "spec", with the first of two classes
        as the event; or "log_loss". For numbers "rmse", "rsquared" or "mae".
    selection, tolerance
        Take the "best" candidate, or the simplest that is within one standard error of it
        ("one_se") or within `tolerance` percent of it ("tolerance"; 1.5).
    weights
        A weight for each row, or a column's name. As in caret, the metrics are not weighted.
    na_action
        "fail", "omit" to leave out incomplete rows, or "pass" to hand them to trees.
    expand_factors
        As with a formula in caret, a factor becomes a 0/1 column for each level but the first.
        False lets trees group the levels, as in ``train(x, y)``.
    save_predictions
        Keep the chosen candidate's held-out predictions, as `pred`.
    seed
        ``seed=n`` gives the resamples of R's ``set.seed(n)``.
    **options
        For the model's own function, such as ``minsplit=5``, ``ntree=200`` or ``link="probit"``.

    References
    ----------
    Kuhn (2008), Journal of Statistical Software 28(5).

    Examples
    --------
    >>> from statmine.datasets import load
    >>> tuned = train("Species ~ .", load("iris"), resampling="cv", number=3, seed=1)
    >>> tuned.results["accuracy"].round(3).tolist(), tuned.best_tune.to_dict()
    ([0.933, 0.835, 0.435], {'cp': 0.0})
    """
    kind = _LEARNERS[check_choice(method, "method", _LEARNERS)]
    check_flags(expand_factors=expand_factors, save_predictions=save_predictions)
    check_choice(na_action, "na_action", ("fail", "omit", "pass"))
    _check_method(kind, method, resampling, na_action, expand_factors)
    slack = _checked_selection(selection, tolerance, resampling)
    problem = Problem.read(formula, data, weights, na_action, expand_factors)
    measures = measures_for(problem, metric)
    metric, learner, random = metric or measures[0], kind(problem, options), as_random(seed)
    learner.check()
    counts = {"number": number, "repeats": repeats, "p": p}
    plan = draw_plan(problem.y, resampling, counts, index, random)
    grid = _grid(learner, tune_grid, tune_length, plan.scheme, random)
    if save_predictions and plan.scheme == "none":
        raise InputError("`save_predictions` has no use with no resampling.")

    outcomes = _resample(learner, plan, grid, measures, save_predictions, random)
    scores = _scores(problem, outcomes, measures, plan.scheme in _POOLED)
    results = _results(scores, measures, plan.scheme in _POOLED) if outcomes else pd.DataFrame()
    best = _choose(results, metric, selection, slack, len(plan.rows), learner) if outcomes else 0
    final_model = learner.fit(ALL, grid[best], random)

    tried = pd.DataFrame({kind.parameter: grid} if kind.parameter else {}, range(len(grid)))
    names = list(plan.rows) or ["OOB"] * len(outcomes)
    return Tuned(
        method=method,
        metric=metric,
        selection=selection,
        results=tried.join(results),
        best_tune=tried.iloc[best].rename(None),
        final_model=final_model,
        classes=problem.classes,
        n_obs=len(problem.y),
        n_missing=len(problem.kept) - len(problem.y),
        pred=_saved(problem, outcomes, names, best) if save_predictions else None,
        _learner=kind,
        _coding=problem.coding,
        _x=problem.x,
        _plan=plan,
        _scores=scores,
        _best=best,
        _counts=sum(outcome.counts[best] for outcome in outcomes if not outcome.failure),
    )


def _check_method(
    kind: type[Learner], method: str, resampling: str, na_action: str, expand_factors: bool
) -> None:
    if not kind.takes_factors and na_action == "pass":
        raise InputError(f"{method!r} cannot use rows with missing values. Use `na_action='omit'`.")
    if not kind.takes_factors and not expand_factors:
        raise InputError(f"{method!r} always expands factors. Leave out `expand_factors`.")
    if isinstance(resampling, str) and resampling == "oob" and not kind.is_bagged:
        raise InputError(f"{method!r} has no out-of-bag rows. Use `resampling='cv'`.")


def _checked_selection(selection: str, tolerance: float | None, resampling: str) -> float:
    check_choice(selection, "selection", ("best", "one_se", "tolerance"))
    if selection == "one_se" and isinstance(resampling, str) and resampling in _POOLED:
        raise InputError(f"{resampling!r} gives no standard error for `selection='one_se'`.")
    if tolerance is not None and selection != "tolerance":
        raise InputError("`tolerance` has a use only with `selection='tolerance'`.")
    return _USUAL_TOLERANCE if tolerance is None else check_number(tolerance, "tolerance", 0)


def _grid(learner: Learner, given: Any, length: int, scheme: str, random: RRandom) -> list[Any]:
    """The distinct candidates, from the lowest."""
    name, is_usual = learner.parameter, check_integer(length, "tune_length", 1) == _USUAL_LENGTH
    if name is None and (given is not None or not is_usual):
        raise InputError(
            "This method has nothing to tune. Leave out `tune_length` and `tune_grid`."
        )
    if given is None:
        grid = learner.default_grid(1 if scheme == "none" and is_usual else int(length), random)
    elif not is_usual:
        raise InputError("Give `tune_length` or `tune_grid`, not both.")
    else:
        if isinstance(given, Mapping | pd.DataFrame):
            if list(given) != [name]:
                raise InputError(f"`tune_grid` has {listing(list(given))}; it must have {name!r}.")
            given = given[name]
        if not (grid := [learner.checked_value(value) for value in as_list(given)]):
            raise InputError("`tune_grid` is empty; it needs at least one candidate.")
    if scheme == "none" and len(set(grid)) > 1:
        raise InputError("With `resampling='none'` there can be only one candidate.")
    return sorted(set(grid))


def _resample(
    learner: Learner,
    plan: Plan,
    grid: list[Any],
    measures: tuple[str, ...],
    keep: bool,
    random: RRandom,
) -> list[Outcome]:
    """As in caret, each fit has its own seed, and the last restarts `random` for the final fit."""
    fits, kind = 1 if learner.fits_once else len(grid), random.sample_kind
    if plan.scheme == "none":
        return []
    if (count := max(len(plan.rows), 1) * fits) >= _SEEDS:
        raise InputError(f"That is {count:,} fits. Ask for fewer resamples or candidates.")
    *seeds, last = (random.sample(_SEEDS, count + 1) + 1).tolist()
    RRandom.__init__(random, last, sample_kind=kind)
    streams = [RRandom(seed, sample_kind=kind) for seed in seeds]
    if plan.scheme == "oob":
        if needs_chances(measures):
            raise InputError("Out of bag, the metric must be 'accuracy' or 'kappa'.")
        fitted = (learner.fit(ALL, *pair) for pair in zip(grid, streams, strict=True))
        guesses = [learner.out_of_bag(model).values for model in fitted]
        absent = [np.isnan(x) if x.dtype.kind == "f" else x < 0 for x in guesses]
        if not len(held := np.flatnonzero(~np.any(absent, axis=0))):
            raise InputError("No row was ever out of bag. Grow more trees, on samples of the rows.")
        return [judge(learner.problem, held, [Guess(x[held]) for x in guesses], measures, True)]
    by_resample = [streams[start : start + fits] for start in range(0, count, fits)]
    return run_resamples(
        learner, plan.rows, grid, by_resample, measures, keep or plan.scheme in _POOLED
    )


def _scores(
    problem: Problem, outcomes: list[Outcome], measures: tuple[str, ...], pooled: bool
) -> Floats:
    """By resample, candidate and measure."""
    if not pooled:
        return np.array([outcome.scores for outcome in outcomes])
    usable = [outcome for outcome in outcomes if not outcome.failure]
    guesses = (_joined(usable, at) for at in range(len(usable[0].guesses)))
    held = np.concatenate([outcome.held for outcome in usable])
    return judge(problem, held, guesses, measures, keep=False).scores[None]


def _joined(outcomes: list[Outcome], candidate: int) -> Guess:
    guesses = [outcome.guesses[candidate] for outcome in outcomes if not outcome.failure]
    shares = [guess.probabilities for guess in guesses if guess.probabilities is not None]
    values = np.concatenate([guess.values for guess in guesses])
    return Guess(values, np.concatenate(shares) if shares else None)


def _results(scores: Floats, measures: tuple[str, ...], pooled: bool) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of all-NaN scores
        # Wider sums, as R's are, so that rounding does not choose between equal means.
        means = np.nanmean(scores.astype(np.longdouble), axis=0).astype(float)
        spreads = np.nanstd(scores, axis=0, ddof=1)
    if pooled:
        return pd.DataFrame(means, columns=measures)
    columns = [*measures, *(f"{name}_sd" for name in measures)]
    return pd.DataFrame(np.hstack([means, spreads]), columns=columns)


def _choose(
    results: pd.DataFrame, metric: str, selection: str, slack: float, count: int, learner: Learner
) -> int:
    """The position of the simplest candidate that is good enough."""
    simplest_first = results.iloc[::-1] if learner.larger_is_simpler else results
    merits = simplest_first[metric] * (-1 if metric in SMALLER_IS_BETTER else 1)
    if merits.isna().all():
        raise InputError(
            f"The metric {metric!r} is undefined in every resample. Use another, or hold out more "
            "rows at a time."
        )
    best, allowance = merits.idxmax(), 0.0
    if selection == "one_se":
        allowance = results[f"{metric}_sd"][best] / np.sqrt(count)
        if np.isnan(allowance):
            warn("One resample gives no standard error, so the best candidate was chosen.")
            return int(best)
    elif selection == "tolerance":
        allowance = abs(merits[best]) * slack / 100
    return int((merits >= merits[best] - allowance).idxmax())


def _saved(problem: Problem, outcomes: list[Outcome], names: list[str], best: int) -> pd.DataFrame:
    guess, classes = _joined(outcomes, best), problem.classes
    held = np.concatenate([outcome.held for outcome in outcomes])
    values = guess.values
    columns = {
        "pred": values
        if classes is None
        else pd.Categorical.from_codes(values, dtype=problem.y.dtype),
        "obs": problem.y.array[held],
        "row": held,
        "resample": np.repeat(names, [len(outcome.held) for outcome in outcomes]),
    }
    if classes is not None and guess.probabilities is not None:
        columns |= {f"prob_{c}": x for c, x in zip(classes, guess.probabilities.T, strict=True)}
    return pd.DataFrame(columns, problem.y.index[held])
