"""What `train` returns."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Integers, Table
from statmine._core.errors import InputError, listing
from statmine._core.options import check_choice, check_flags
from statmine._core.plotting import axes_or_new
from statmine._core.printing import format_number, format_numbers, matrix_text
from statmine._core.result import Result, frozen
from statmine._model.encoding import level_name
from statmine.tuning._learners import Learner
from statmine.tuning._problem import Coding
from statmine.tuning._resampling import Plan
from statmine.tuning._scoring import SMALLER_IS_BETTER

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_RULES = {"one_se": "the one SE rule", "tolerance": "the tolerance rule"}


@frozen
class Tuned(Result):
    """A model whose parameter was chosen by resampling.

    `results` has each candidate's mean scores over the resamples, and their standard deviations.
    `final_model` is fitted to all rows with `best_tune`. As in caret, it takes the expanded
    columns, so predict with this object's own `predict`.
    """

    method: str
    metric: str
    selection: str
    results: pd.DataFrame
    best_tune: pd.Series
    final_model: Any
    classes: pd.Index | None
    n_obs: int
    n_missing: int
    pred: pd.DataFrame | None
    _learner: type[Learner]
    _coding: Coding
    _x: pd.DataFrame
    _plan: Plan
    _scores: Floats  # by resample, candidate and measure
    _best: int
    _counts: Any  # the chosen candidate's confusion matrix, over all resamples

    @property
    def index(self) -> dict[str, Integers]:
        """Each resample's training rows. Pass it to `train` to compare models on the same ones."""
        return {name: rows.copy() for name, rows in self._plan.rows.items()}

    @property
    def resample(self) -> pd.DataFrame:
        """The chosen candidate's scores in each resample, or one row where they are pooled."""
        self._check_resampled()
        names = list(self._plan.rows) if len(self._scores) == len(self._plan.rows) else ["All"]
        index = pd.Index(names, name="resample")
        return pd.DataFrame(self._scores[:, self._best].copy(), index, self._measures)

    def confusion_matrix(self) -> pd.DataFrame:
        """The chosen candidate's held-out predictions (rows) by true class, as percentages."""
        self._check_resampled()
        if self.classes is None:
            raise InputError("A regression has no confusion matrix.")
        axes = self.classes.rename("Prediction"), self.classes.rename("Reference")
        return pd.DataFrame(100 * self._counts / self._counts.sum(), *axes)

    def predict(self, newdata: Table | None = None, type: str = "raw") -> pd.Series | pd.DataFrame:
        """The final model's prediction for each row. caret drops those with a missing value.

        Parameters
        ----------
        newdata
            A table with the formula's variables. By default, the training rows.
        type
            "raw" for the class or number, or "prob" for a column for each class.
        """
        check_choice(type, "type", ("raw",) if self.classes is None else ("raw", "prob"))
        x = self._x if newdata is None else self._coding.read(newdata)
        guess = self._learner.predict(self.final_model, x, self.classes, type == "prob")
        if type == "prob":
            return pd.DataFrame(guess.probabilities, x.index, self.classes)
        if self.classes is None:
            return pd.Series(guess.values, x.index, copy=True)
        return pd.Series(pd.Categorical.from_codes(guess.values, self.classes), x.index, copy=True)

    def var_imp(self, *, scale: bool = True) -> pd.Series:
        """``caret::varImp``: the trees' improvements, or the size of each t or z statistic.

        Parameters
        ----------
        scale
            Stretch the values from 0 for the least important to 100 for the most.
        """
        check_flags(scale=scale)
        found = self._learner.importance(self.final_model)
        if scale:
            found = (found - found.min()) / (found.max() - found.min()) * 100
        return found.sort_values(ascending=False, kind="stable").rename("overall")

    def to_frame(self) -> pd.DataFrame:
        return self.results.copy()

    def plot(self, ax: "Axes | None" = None, *, metric: str | None = None) -> "Axes":
        """Each candidate's mean score and its standard error, with the chosen one ringed.

        Parameters
        ----------
        ax
            Where to draw.
        metric
            A column of `results`; by default the one that chose.
        """
        self._check_resampled()
        if (parameter := self._learner.parameter) is None:
            raise InputError(f"The method {self.method!r} has no parameter to plot against.")
        metric = check_choice(self.metric if metric is None else metric, "metric", self._measures)
        results, ax = self.results, axes_or_new(ax, (6.4, 4.2))
        x, y, spread = results[parameter], results[metric], results.get(f"{metric}_sd")
        errors = None if spread is None else spread / np.sqrt(len(self._scores))
        ax.errorbar(x, y, errors, marker="o", markersize=4, elinewidth=0.8)
        ring: dict[str, Any] = {"markersize": 12, "fillstyle": "none", "color": "black"}
        ax.plot(x[self._best], y[self._best], "o", label="chosen", **ring)
        ax.set(xlabel=parameter, ylabel=metric, title=self._plan.title)
        ax.legend(frameon=False)
        return ax

    @property
    def _measures(self) -> list[str]:
        skipped = self._learner.parameter
        return [name for name in self.results if name != skipped and not name.endswith("_sd")]

    def _check_resampled(self) -> None:
        if self._plan.scheme == "none":
            raise InputError("The model was not resampled. Train it with `resampling='cv'`.")

    def _notes(self) -> list[str]:
        notes = [f"({self.n_missing:,} rows deleted due to missingness)"] * bool(self.n_missing)
        if self._scores.size and (gaps := np.isnan(self._scores).any(axis=1).sum(axis=0)).any():
            pairs = zip(self._measures, gaps, strict=True)
            where = listing([f"{name} in {n}" for name, n in pairs if n], quote=False)
            notes.append(
                f"Undefined for some candidate, and left out of its mean: {where} resamples."
            )
        return notes

    def _heading(self) -> list[str]:
        count = len(self._coding.formula.predictors)
        sizes = f"{self.n_obs} samples, {count} predictor{'s' * (count > 1)}"
        if self.classes is not None:
            names = [level_name(level) for level in self.classes]
            sizes += f", {len(names)} classes: {listing(names, most=10)}"
        return [self._learner.title, sizes, f"Resampling: {self._plan.title}"]

    def _verdict(self) -> list[str]:
        lines = [
            f"The final value used for the model was {name} = {format_number(value)}."
            for name, value in self.best_tune.items()
        ]
        if len(self.results) == 1:
            return lines
        extreme = f"the {'smallest' if self.metric in SMALLER_IS_BETTER else 'largest'} value"
        rule = _RULES.get(self.selection, extreme)
        return [f"{self.metric} was used to select the optimal model using {rule}.", *lines]

    def _display(self) -> list[str | pd.DataFrame]:
        return [*self._heading(), self.results, *self._verdict()]

    def _text(self) -> str:
        results = self.results
        shown = [name for name in results if not name.endswith("_sd")]
        table = matrix_text([format_numbers(results[n]) for n in shown], [""] * len(results), shown)
        blocks = ["\n".join(self._heading()), table, "\n".join(self._verdict() + self._notes())]
        return "\n\n".join(filter(None, blocks))
