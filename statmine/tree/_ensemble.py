"""What forests and bagged trees share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Integers, Table, is_partitioned, kind_of
from statmine._core.errors import InputError, warn
from statmine._core.files import FilePath
from statmine._core.options import check_choice, check_flags, check_integer
from statmine._core.printing import format_number, frame_text
from statmine._core.result import Result, frozen
from statmine._model.frame import ModelFrame
from statmine._model.predictors import read_new_rows
from statmine._trees import ensemble_file, explanation
from statmine._trees.ensemble import Ensemble, winners
from statmine._trees.methods.anova import AnovaMethod
from statmine._trees.methods.base import Method
from statmine._trees.methods.classes import ClassMethod
from statmine.rng import Seed, as_random
from statmine.tree import _ensemble_plot
from statmine.tree._grid import grids_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CLASSES_PRINTED, _MOST_PREDICTORS_SHOWN = 30, 10
# So few values in so many rows are more likely the codes of classes than measurements.
_FEW_VALUES, _MANY_ROWS = 5, 20


def learn_response(frame: ModelFrame, method: str | None) -> tuple[Method, Floats]:
    """Classes for text or a categorical, and otherwise numbers, unless `method` says."""
    if len(frame.response) > 1 or frame.offset is not None:
        raise InputError(
            "An ensemble takes a response of one column, classes or numbers, and no offset. "
            "For compositions, use `aitchison_forest`."
        )
    (column,) = frame.response.values()
    if method is None:
        method = "class" if kind_of(column) in {"text", "factor", "ordered"} else "anova"
        if method == "anova" and len(column) > _MANY_ROWS and column.nunique() <= _FEW_VALUES:
            warn(
                "The response has five values or fewer, and is taken as a number. "
                "Pass `method='class'` if they are classes, or `method='anova'` if not."
            )
    if check_choice(method, "method", ("anova", "class")) == "anova":
        return AnovaMethod.learn(frame)
    return ClassMethod.learn(frame, np.empty(0), None, None, "gini")


@frozen
class TreeEnsemble(Result):
    """Trees that were each grown on a sample of the rows, and whose answers are combined."""

    _KIND: ClassVar[str]
    _METHODS: ClassVar[tuple[type[Method], ...]] = (AnovaMethod, ClassMethod)

    _fit: Ensemble

    @property
    def formula(self) -> str:
        return self._fit.formula

    @property
    def method(self) -> str:
        return self._fit.method.name

    @property
    def n_obs(self) -> int:
        return len(self._fit.sample.index)

    @property
    def ntree(self) -> int:
        return len(self._fit.in_bag)

    @property
    def oob_error(self) -> float:
        """The share misclassified, or the mean squared error, of the out-of-bag predictions.

        A row that every tree drew has no such prediction, and does not count.
        """
        fit, judged = self._fit, self._judged()
        answers = fit.out_of_bag_classes[:, None] + 1.0 if fit.classes else fit.out_of_bag
        losses = fit.losses(fit.sample.y[judged], answers[judged])
        return float(losses.mean()) if len(losses) else np.nan

    @property
    def oob_times(self) -> pd.Series:
        """How many trees were grown without each row."""
        fit = self._fit
        times = sum(fit.left_out(at, at + len(group)).sum(axis=0) for group, at in fit.numbered())
        return pd.Series(times, fit.sample.index, name="oob_times")

    @property
    def rsq(self) -> float:
        """One less the out-of-bag mean squared error over the response's variance."""
        if self._fit.classes:
            raise InputError("Classes have no R squared. See `oob_error` and `confusion`.")
        variance = float(self._fit.sample.y.var(axis=0).sum())
        return 1 - self.oob_error / variance if variance else np.nan

    @property
    def confusion(self) -> pd.DataFrame:
        """Out-of-bag counts. As in randomForest, a row is a true class, and ends with its error."""
        fit, judged = self._fit, self._judged()
        if not isinstance(fit.method, ClassMethod):
            raise InputError("Only classes have a confusion matrix. See `oob_error` and `rsq`.")
        counts, names = np.zeros((fit.classes, fit.classes), np.int64), fit.method.classes
        np.add.at(counts, (fit.sample.y[judged, 0].astype(int), fit.out_of_bag_classes[judged]), 1)
        table = pd.DataFrame(counts, names, names)
        errors = 1 - counts.diagonal() / table.sum(axis=1)
        return pd.concat([table, errors.rename("class_error")], axis=1)

    def predict(
        self, newdata: Table | None = None, type: str | None = None
    ) -> pd.Series | pd.DataFrame:
        """Predictions for `newdata`, or out-of-bag ones for the training rows.

        Parameters
        ----------
        newdata
            A table with the predictors. A Dask DataFrame gives a lazy result.
        type
            For classes, "class", the default, or "prob" for the shares of the votes. Of tied
            classes the first wins. For numbers, "vector".
        """
        self._check_type(type)
        fit = self._fit
        if newdata is None:
            return self._labelled(fit.out_of_bag, fit.out_of_bag_classes, type, fit.sample.index)
        if is_partitioned(newdata):
            return self._lazily(newdata, type=type)
        x, index = self._read(newdata)
        means = fit.combined(x)
        return self._labelled(means, winners(means), type, index)

    def importance(
        self,
        type: str = "impurity",
        *,
        scale: bool = False,
        data: Table | None = None,
        seed: Seed = None,
    ) -> pd.Series:
        """Each predictor's importance, in the order of the formula.

        Parameters
        ----------
        type
            "impurity" is the fall in Gini's impurity or the sum of squares from its splits, per
            tree. It favours predictors with many values. "permutation" is the mean rise in a tree's
            out-of-bag error when the predictor is shuffled.
        scale
            Divide a permutation importance by its standard error, as randomForest does by default.
        data
            The table that was fitted, for a permutation importance after `load`.
        seed
            For the shuffling.
        """
        check_flags(scale=scale)
        if check_choice(type, "type", ("impurity", "permutation")) == "impurity":
            if scale or data is not None or seed is not None:
                raise InputError("`scale`, `data` and `seed` apply only to `type='permutation'`.")
            return pd.Series(self._fit.gains, self._fit.names, name=type, copy=True)
        x, entropy = self._training_x(data), int(as_random(seed).generator().integers(2**63))
        rises, errors = explanation.permutation_importance(self._fit, x, entropy)
        if scale:
            rises = rises / np.where(errors > 0, errors, 1.0)
        return pd.Series(rises, self._fit.names, name=type)

    def errors_by_size(self, data: Table | None = None) -> pd.Series:
        """The out-of-bag error of the first tree, the first two, and so on.

        Parameters
        ----------
        data
            The table that was fitted, which is needed after `load`.
        """
        errors = explanation.errors_by_size(self._fit, self._training_x(data))
        return pd.Series(errors, pd.RangeIndex(1, len(errors) + 1, name="ntree"), name="oob_error")

    def partial_dependence(
        self,
        variables: str | Sequence[str],
        data: Table | None = None,
        *,
        grid: Column | Mapping[str, Column] | None = None,
        n_pt: int = 51,
        logit: bool = False,
    ) -> pd.DataFrame:
        """The mean prediction when some predictors are set, in every row, to each value of a grid.

        Classes have a column each, with their mean share of the votes.

        Parameters
        ----------
        variables
            A predictor's name, or several.
        data
            The rows to average over, by default the training rows. A sample of them is quicker.
        grid, n_pt
            The values to try, or a dict of them by name. By default a factor's levels, or `n_pt`
            evenly spaced numbers over the range; fewer if there are fewer distinct values.
        logit
            Average each class's centred log share instead, as ``randomForest::partialPlot`` does.
        """
        check_flags(logit=logit)
        fit = self._fit
        if logit and not fit.classes:
            raise InputError("`logit` applies only to classes. Leave it out.")
        x = self._kept_x() if data is None else self._read(data)[0]
        grids, index = grids_of(fit.predictors, x, variables, grid, check_integer(n_pt, "n_pt", 1))
        means = explanation.partial_dependence(fit, x, grids, logit)
        answer = self._labelled(means, winners(means), "prob" if fit.classes else None, index)
        return answer.to_frame("estimate") if isinstance(answer, pd.Series) else answer

    def plot(self, ax: "Axes | None" = None, *, data: Table | None = None) -> "Axes":
        """The out-of-bag error against the number of trees. `data` is as in `errors_by_size`."""
        return _ensemble_plot.plot_errors(self.errors_by_size(data), self._error_name(), ax)

    def plot_importance(
        self, type: str = "impurity", ax: "Axes | None" = None, *, n_var: int = 30, **options: Any
    ) -> "Axes":
        """A dot chart of the `n_var` most important predictors. `options` go to `importance`."""
        most = check_integer(n_var, "n_var", 1)
        scaled = bool(options.get("scale"))
        return _ensemble_plot.plot_importance(self.importance(type, **options), most, scaled, ax)

    def plot_partial(
        self,
        variable: str | None = None,
        data: Table | None = None,
        ax: "Axes | None" = None,
        **options: Any,
    ) -> "Axes":
        """The `partial_dependence` on one predictor, by default the most important by impurity."""
        if variable is None:
            variable = self._fit.names[self._fit.gains.argmax()]
        if not isinstance(variable, str):
            raise InputError(f"`variable` is {variable!r}; it must be one predictor's name.")
        means = self.partial_dependence(variable, data, **options)
        label = "Mean share of the votes" if self._fit.classes else "Mean prediction"
        label = "Mean centred log share" if options.get("logit") else label
        return _ensemble_plot.plot_partial(means, label, ax)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"term": self._fit.names, "importance": self._fit.gains})

    def save(self, path: FilePath) -> None:
        """Write a NumPy archive, with the training rows' responses but not their predictors."""
        ensemble_file.save(self._fit, self._KIND, path)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read what `save` wrote. This runs no code from the file."""
        return cls(ensemble_file.load(path, cls._KIND, cls._METHODS))

    def _heading(self) -> list[str]:
        raise NotImplementedError

    def _error_name(self) -> str:
        return "error rate" if self._fit.classes else "mean squared error"

    def _display(self) -> list[str | pd.DataFrame]:
        leading = self.importance().nlargest(_MOST_PREDICTORS_SHOWN).to_frame("importance")
        return [*self._parts(), "The predictors that lower the impurity most:", leading]

    def _parts(self) -> list[str | pd.DataFrame]:
        fit, unjudged = self._fit, int(np.count_nonzero(~self._judged()))
        lines = [*self._heading(), f"n = {self.n_obs:,}"]
        if dropped := len(fit.sample.kept) - self.n_obs:
            lines[-1] += f" ({dropped:,} left out for missing values)"
        if unjudged == self.n_obs:
            return [*lines, "Every tree drew every row, so there is no out-of-bag error."]
        error = f"{self.oob_error:.2%}" if fit.classes else format_number(self.oob_error)
        lines.append(f"Out-of-bag {self._error_name()}: {error}")
        if unjudged:
            lines[-1] += f" (without {unjudged:,} that every tree drew)"
        if not fit.classes:
            return [*lines, f"Variance explained: {self.rsq:.2%}"]
        if fit.classes > _MOST_CLASSES_PRINTED:
            return [*lines]
        return [*lines, "Confusion matrix (a row for each true class):", self.confusion.round(4)]

    def _text(self) -> str:
        parts = self._parts()
        return "\n".join(part if isinstance(part, str) else frame_text(part) for part in parts)

    def _judged(self) -> Any:
        return ~np.isnan(self._fit.out_of_bag[:, 0])

    def _check_type(self, type: str | None) -> None:
        if type is not None:
            check_choice(type, "type", ("class", "prob") if self._fit.classes else ("vector",))

    def _labelled(
        self, means: Floats, codes: Integers, type: str | None, index: pd.Index
    ) -> pd.Series | pd.DataFrame:
        method = self._fit.method
        if not isinstance(method, ClassMethod):
            return method.predict(means.copy(), "vector").set_axis(index)
        if type == "prob":
            return pd.DataFrame(means, index, method.classes, copy=True)
        classes = pd.Categorical.from_codes(codes.copy(), method.classes, method.ordered)
        return pd.Series(classes, index)

    def _lazily(self, newdata: Any, **options: Any) -> Any:
        # Workers need no training predictors, which can be larger than the trees.
        fit = replace(self._fit, sample=replace(self._fit.sample, x=None))
        light: Any = partial(replace(self, _fit=fit).predict, **options)
        return newdata.map_partitions(light, meta=light(newdata._meta))

    def _read(self, data: Table) -> tuple[Floats, pd.Index]:
        columns, index = read_new_rows(self._fit.predictors, data)
        return np.array(columns, float), index

    def _kept_x(self) -> Floats:
        if self._fit.sample.x is None:
            raise InputError("A file does not hold the training predictors. Pass them as `data`.")
        return self._fit.sample.x

    def _training_x(self, data: Table | None) -> Floats:
        """The predictors of the rows that the out-of-bag predictions belong to."""
        fit = self._fit
        if not self._judged().any():
            raise InputError("Every tree drew every row, so none is out of bag. Draw fewer.")
        if data is None:
            return self._kept_x()
        x = self._read(data)[0]
        if x.shape[1] == len(fit.sample.kept):
            x = x.compress(fit.sample.kept, axis=1)
            if np.array_equal(fit.combined(x, out_of_bag=True), fit.out_of_bag, equal_nan=True):
                return x
        raise InputError("`data` must be the table that was fitted, row for row.")
