"""Score the candidates on the rows that each resample holds out."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.errors import EstimateWarning, InputError, listing, warn
from statmine._core.options import check_choice
from statmine._core.repeat import repeat
from statmine._model import scores
from statmine.rng import RRandom
from statmine.tuning._learners import Guess, Learner
from statmine.tuning._problem import Problem

_TWO_CLASSES, _LOG_LOSS = ("roc", "sens", "spec"), ("log_loss",)
SMALLER_IS_BETTER = {"rmse", "mae", "log_loss"}
_LEAST_CHANCE = 1e-15


def measures_for(problem: Problem, metric: str | None) -> tuple[str, ...]:
    """The measures that caret reports together with `metric`."""
    classes = problem.classes
    groups = [scores.ERRORS] if classes is None else [scores.AGREEMENT, _TWO_CLASSES, _LOG_LOSS]
    if metric is None:
        return groups[0]
    check_choice(metric, "metric", [name for group in groups for name in group])
    if classes is not None and len(classes) > 2 and metric in _TWO_CLASSES:
        raise InputError(f"The metric {metric!r} needs two classes, not {len(classes)}.")
    return next(group for group in groups if metric in group)


def needs_chances(measures: tuple[str, ...]) -> bool:
    return measures in {_TWO_CLASSES, _LOG_LOSS}


def _score(guess: Guess, actual: Any, measures: tuple[str, ...], counts: Any) -> Floats:
    """Any measures but those of agreement. `counts` is the confusion matrix of classes."""
    if guess.probabilities is None:
        return scores.errors(np.asarray(guess.values, float), actual)
    if measures == _LOG_LOSS:
        chances = guess.probabilities[np.arange(len(actual)), actual]
        return -np.log(chances.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)).mean(keepdims=True)
    area = scores.area_under_roc(*scores.tally(guess.probabilities[:, 0], actual == 0)[1:])
    with np.errstate(invalid="ignore"):
        return np.append(area, counts.diagonal() / counts.sum(axis=0))


@dataclass
class Outcome:
    """What one resample gave. The first axis of `scores` and `counts` is the candidate."""

    held: Integers
    scores: Floats
    counts: Any = 0
    guesses: list[Guess] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    failure: InputError | None = None


def judge(
    problem: Problem, held: Integers, guesses: Any, measures: tuple[str, ...], keep: bool
) -> Outcome:
    """The outcome of each candidate's `guesses` for the rows `held`."""
    actual, classes = problem.actual[held], problem.classes
    size, found, tables, kept = 0 if classes is None else len(classes), [], [], []
    for guess in guesses:
        tables.append(size and scores.confusion_counts(guess.values, actual, size))
        if measures != scores.AGREEMENT:
            found.append(_score(guess, actual, measures, tables[-1]))
        kept += [guess] * keep
    counts = np.array(tables)
    return Outcome(held, np.array(found) if found else scores.agreement(counts), counts, kept)


def run_resamples(
    learner: Learner,
    samples: dict[str, Integers],
    grid: list[Any],
    seeds: list[list[RRandom]],
    measures: tuple[str, ...],
    keep: bool,
) -> list[Outcome]:
    """Each problem that the resamples met is told once. If they all fail, that is an error."""
    pairs = zip(samples.values(), seeds, strict=True)
    tasks = ((learner, rows, grid, own, measures, keep) for rows, own in pairs)
    # On threads, the tasks' own filters could be restored out of turn.
    with warnings.catch_warnings(action="ignore", category=EstimateWarning):
        outcomes = repeat(_run, tasks, len(samples), "Resampling")
    if all(outcome.failure for outcome in outcomes):
        raise InputError(f"No resample could be used. {outcomes[0].failure}")
    met: dict[str, list[str]] = {}
    for name, outcome in zip(samples, outcomes, strict=True):
        for problem in dict.fromkeys(outcome.problems):
            met.setdefault(problem, []).append(name)
    if met:
        lines = [f"In {listing(names, quote=False)}: {problem}" for problem, names in met.items()]
        more = [f"There were {len(lines) - 5} more problems."] * (len(lines) > 5)
        warn("\n".join(lines[:5] + more))
    return outcomes


def _run(
    learner: Learner,
    rows: Integers,
    grid: list[Any],
    seeds: list[RRandom],
    measures: tuple[str, ...],
    keep: bool,
) -> Outcome:
    problem = learner.problem
    held = np.delete(np.arange(len(problem.y)), rows)
    chances = problem.classes is not None and (keep or needs_chances(measures))
    with warnings.catch_warnings(record=True, action="always", category=EstimateWarning) as caught:
        try:
            if not len(held):
                raise InputError("No row is held out.")
            guesses = learner.held_out(rows, held, grid, seeds, chances)
            outcome = judge(problem, held, guesses, measures, keep)
        except InputError as error:
            nothing = np.full((len(grid), len(measures)), np.nan)
            note = f"{error} The resample is left out."
            return Outcome(held[:0], nothing, problems=[note], failure=error)
    outcome.problems = [str(item.message) for item in caught]
    return outcome
