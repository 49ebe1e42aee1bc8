"""rpart, the function."""

from collections.abc import Sized
from dataclasses import replace
from typing import Any

import pandas as pd

from statmine._core.columns import Column, Floats, Table, as_series, kind_of, rows_where
from statmine._core.errors import InputError
from statmine._core.options import check_choice
from statmine._model.frame import ModelFrame, model_frame
from statmine._trees.control import Control
from statmine._trees.methods.anova import AnovaMethod
from statmine._trees.methods.base import Method
from statmine._trees.methods.classes import ClassMethod
from statmine._trees.methods.rates import ExpMethod, PoissonMethod
from statmine._trees.training import fit_tree, usable_rows
from statmine.rng import Seed
from statmine.tree._tree import Tree

# Each option that only some methods have: its default, and those methods.
_OPTIONS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "prior": (None, ("class",)),
    "loss": (None, ("class",)),
    "split": ("gini", ("class",)),
    "shrink": (None, ("poisson", "exp")),
    "xval_error": ("deviance", ("poisson", "exp")),
}


def rpart(
    formula: str,
    data: Table,
    *,
    method: str | None = None,
    weights: Column | str | None = None,
    subset: Column | str | None = None,
    na_action: str = "rpart",
    prior: Column | None = None,
    loss: Table | None = None,
    split: str = "gini",
    shrink: float | None = None,
    xval_error: str = "deviance",
    cost: Column | None = None,
    cp: float = 0.01,
    minsplit: int | None = None,
    minbucket: int | None = None,
    maxcompete: int = 4,
    maxsurrogate: int = 5,
    usesurrogate: int = 2,
    surrogatestyle: int = 0,
    maxdepth: int = 30,
    xval: int | Column = 10,
    seed: Seed = None,
) -> Tree:
    """Grow and cross-validate a classification, regression, rate or survival tree, as R's rpart.

    Rows without a response, or without any predictor, are left out; other missing values follow
    surrogate splits. Text and categoricals are factors, and ordered ones are cut in their order.
    Dates, times and durations are cut like numbers.

    Parameters
    ----------
    formula, data
        An R formula, such as ``"y ~ ."``, and the table that holds its variables.
    method
        "anova", "class", "poisson" or "exp". By default "class" for text or a categorical, "exp"
        for ``Surv(time, event)``, "poisson" for ``cbind(exposure, events)``, otherwise "anova".
    weights
        A weight for each row, or the name of a column. Node sizes still count rows.
    subset
        The rows to use: True or False for each, or text such as ``"age >= 18"``.
    na_action
        "rpart" as above, "omit" to leave out every incomplete row, or "fail" to refuse them.
    prior, loss, split
        For "class": the classes' prior probabilities, the loss of each true class (row) and
        predicted class (column), and "gini" or "information". Labels are matched by name;
        without them, classes are in the order of the levels.
    shrink, xval_error
        For "poisson" and "exp": the coefficient of variation of the prior on rates, 0 for no
        prior, and the error in cross-validation, "deviance" or "sqrt".
    cost
        What each predictor's improvements are divided by: a list, or a dict by name.
    cp
        The share of the root's risk that each split must save, on average over its branch.
    minsplit, minbucket
        The fewest rows in a node that is split (20), and in a leaf (a third of `minsplit`).
    maxcompete, maxsurrogate, usesurrogate, surrogatestyle, maxdepth
        As in ``rpart.control``.
    xval, seed
        The number of folds, or each row's fold. ``seed=n`` draws the folds of R's ``set.seed(n)``.

    References
    ----------
    Breiman, Friedman, Olshen and Stone (1984), Classification and Regression Trees.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> tree = rpart("Kyphosis ~ Age + Number + Start", load("kyphosis"), seed=1)
    >>> tree.frame["var"].tolist()[:3], tree.cptable["nsplit"].tolist()
    (['Start', 'Start', '<leaf>'], [0, 1, 4])
    """
    control = Control.checked(
        cp=cp,
        minsplit=minsplit,
        minbucket=minbucket,
        maxcompete=maxcompete,
        maxsurrogate=maxsurrogate,
        usesurrogate=usesurrogate,
        surrogatestyle=surrogatestyle,
        maxdepth=maxdepth,
    )
    check_choice(na_action, "na_action", ("rpart", "omit", "fail"))
    frame = model_frame(formula, data, subset=subset)
    chosen = frame.kept
    frame = _without_gaps(frame, na_action)
    if weights is not None and not frame.kept.all():
        # Only the weights of the rows that remain are checked.
        weights = model_frame(formula, data, weights=weights, subset=frame.kept).weights
        data = pd.DataFrame(index=frame.index)
    frame, row_weights = usable_rows(frame, data, weights)
    if subset is not None:
        if isinstance(xval, Sized) and len(xval) == len(chosen):
            xval = as_series(xval, "`xval`")[chosen]
        # Rows outside the subset were not deleted for missingness.
        frame = replace(frame, kept=frame.kept[chosen])
    options = {
        "prior": prior,
        "loss": loss,
        "split": split,
        "shrink": shrink,
        "xval_error": xval_error,
    }
    name = _default_method(frame) if method is None else method
    learned, y = _learn(name, frame, row_weights, options)
    return Tree(
        fit_tree(formula, frame, row_weights, learned, y, control, cost=cost, xval=xval, seed=seed)
    )


def _without_gaps(frame: ModelFrame, na_action: str) -> ModelFrame:
    if na_action == "rpart" or not (gaps := frame.incomplete()).any():
        return frame
    if na_action == "fail":
        raise InputError(
            f"`data` has missing values in {rows_where(gaps, frame.index)}, and `na_action` is "
            "'fail'. Fill them in, or leave `na_action` out."
        )
    return frame.subset(~gaps)


def _default_method(frame: ModelFrame) -> str:
    if len(frame.response) > 1:
        return "exp" if frame.is_survival else "poisson"
    (column,) = frame.response.values()
    return "class" if kind_of(column) in {"text", "factor", "ordered"} else "anova"


def _learn(
    method: str, frame: ModelFrame, weights: Floats, options: dict[str, Any]
) -> tuple[Method, Floats]:
    check_choice(method, "method", ("anova", "class", "poisson", "exp"))
    own = {}
    for name, value in options.items():
        default, methods = _OPTIONS[name]
        if method in methods:
            own[name] = value
        elif not (isinstance(value, type(default)) and value == default):
            raise InputError(
                f"`{name}` has no use with the method {method!r}. "
                f"Leave it out, or pass `method={methods[0]!r}`."
            )
    if method == "class":
        return ClassMethod.learn(frame, weights, **own)
    if method == "anova":
        return AnovaMethod.learn(frame)
    return (ExpMethod if method == "exp" else PoissonMethod).learn(frame, **own)
