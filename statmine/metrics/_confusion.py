"""caret's confusion matrix, and its short summary of predictions."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Floats,
    Table,
    as_floats,
    as_frame,
    as_matrix,
    as_series,
    kind_of,
)
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_choice, check_names, check_number
from statmine._core.plotting import axes_or_new, literal
from statmine._core.printing import format_number, format_numbers, matrix_text
from statmine._core.result import Result, frozen
from statmine._model import scores
from statmine._model.encoding import level_name, level_names
from statmine.metrics._input import left_out_note, shared_classes, side_by_side

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_RATES = ["sensitivity", "specificity", "pos_pred_value", "neg_pred_value"]
_RETRIEVAL = ["precision", "recall", "f1"]
_SHARES = ["prevalence", "detection_rate", "detection_prevalence", "balanced_accuracy"]
_SHOWN = {
    "sens_spec": _RATES + _SHARES,
    "prec_recall": _RETRIEVAL + _SHARES,
    "everything": _RATES + _RETRIEVAL + _SHARES,
}
_MOST_ANNOTATED, _MOST_TICKS = 30, 50  # classes


@frozen
class ConfusionMatrix(Result):
    """`table` has a row for each predicted class and a column for each true one.

    `by_class` is a Series for the `positive` one of two classes, and otherwise a table with a row
    for each class against the rest. A rate with no cases behind it is NaN.
    """

    table: pd.DataFrame
    overall: pd.Series
    by_class: pd.Series | pd.DataFrame
    positive: Any
    mode: str
    n_obs: int
    n_missing: int

    def to_frame(self) -> pd.DataFrame:
        """The statistics by class, a row for each."""
        rows = self.by_class
        if isinstance(rows, pd.Series):
            rows = pd.DataFrame([rows], pd.Index([self.positive], name="class"))
        return rows.copy()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The counts, shaded by their share of each true class."""
        counts, names = self.table.to_numpy(), [literal(level_name(c)) for c in self.table.index]
        side = min(3 + 0.3 * len(names), 10)
        ax = axes_or_new(ax, (side + 1, side))
        shares = counts / np.maximum(counts.sum(axis=0), 1)
        image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
        ax.figure.colorbar(image, ax=ax, shrink=0.8, label="Share of the true class")
        step = -(-len(names) // _MOST_TICKS)
        ticks, crowded = range(0, len(names), step), len(names) * max(map(len, names)) > 8 * side
        ax.set_xticks(ticks, names[::step], rotation=90 * crowded)
        ax.set_yticks(ticks, names[::step])
        ax.set(xlabel="Reference", ylabel="Prediction")
        if len(names) <= _MOST_ANNOTATED:
            size = "medium" if len(names) < 8 else "x-small"
            for (i, j), count in np.ndenumerate(counts):
                colour = "white" if shares[i, j] > 0.6 else "black" if count else "0.6"
                ax.text(j, i, f"{count}", ha="center", va="center", color=colour, fontsize=size)
        return ax

    def _notes(self) -> list[str]:
        return left_out_note(self.n_missing)

    def _display(self) -> list[str | pd.DataFrame]:
        overall, rows = self.overall.to_frame("overall").T, self.to_frame()[_SHOWN[self.mode]]
        about = "Overall, with a 95% interval for the accuracy:"
        return ["Confusion Matrix and Statistics", self.table, about, overall, rows]

    def _text(self) -> str:
        table, rows = self.table, self.to_frame()[_SHOWN[self.mode]]
        names = [level_name(level) for level in table.index]
        cells = [[str(count) for count in column] for column in table.to_numpy().T]
        indent = " " * max(map(len, [*names, "Prediction"]))
        parts = [
            "Confusion Matrix and Statistics",
            f"{indent}Reference\n{matrix_text(cells, names, names, corner='Prediction')}",
            *_overall_blocks(self.overall),
        ]
        titles = [name.replace("_", " ").title() for name in rows.columns]
        figures = [
            ["NA" if np.isnan(value) else f"{value:.4f}" for value in row]
            for row in rows.to_numpy()
        ]
        if len(names) == 2:
            parts.append(_pairs(dict(zip(titles, figures[0], strict=True))))
            parts.append(_pairs({"'Positive' Class": level_name(self.positive)}))
        else:
            parts.insert(2, "Overall Statistics")
            by_class = matrix_text(figures, titles, [f"Class: {name}" for name in names])
            parts += ["Statistics by Class:", by_class]
        return "\n\n".join([*parts, *self._notes()])


def _pairs(figures: dict[str, str]) -> str:
    return "\n".join(f"{name:>23} : {text}" for name, text in figures.items())


def _overall_blocks(overall: pd.Series) -> list[str]:
    short = {name: format_number(round(value, 4)) for name, value in overall.items()}
    beats_null, is_symmetric = (
        "< 2.2e-16" if p < 2.2e-16 else format_numbers([p], 4)[0]
        for p in overall[["accuracy_p_value", "mcnemar_p_value"]]
    )
    accuracy = {
        "Accuracy": short["accuracy"],
        "95% CI": f"({short['accuracy_lower']}, {short['accuracy_upper']})",
        "No Information Rate": short["accuracy_null"],
        "P-Value [Acc > NIR]": beats_null,
    }
    blocks = [accuracy, {"Kappa": short["kappa"]}, {"Mcnemar's Test P-Value": is_symmetric}]
    return [_pairs(block) for block in blocks]


def confusion_matrix(
    predicted: Column | None = None,
    reference: Column | None = None,
    *,
    table: Table | None = None,
    positive: Any = None,
    prevalence: float | Column | None = None,
    mode: str = "sens_spec",
) -> ConfusionMatrix:
    """Predicted against true classes, with their statistics: ``caret::confusionMatrix``.

    Classes are matched by name, and have the order of the reference's levels. A predicted class
    that the reference cannot have is an error. Rows with a missing value are left out, and counted.

    Parameters
    ----------
    predicted, reference
        The predicted and the true class of each row. scikit-learn takes them the other way round.
    table
        Their counts instead, with a row for each predicted class.
    positive
        Which of two classes is the event. As in caret, the default is the first: 0, False or "no".
    prevalence
        The event's share of the population, for the predictive values, if not that of the data.
        For more than two classes, a dict or Series with a share for each.
    mode
        Which statistics are printed: "sens_spec", "prec_recall" or "everything".

    Examples
    --------
    >>> found = confusion_matrix(list("aabbb"), list("aaabb"), positive="b")
    >>> float(found.overall["accuracy"]), float(found.by_class["sensitivity"])
    (0.8, 1.0)
    """
    check_choice(mode, "mode", _SHOWN)
    if (table is None) == (predicted is None) or (predicted is None) != (reference is None):
        raise InputError("Give `predicted` and `reference`, or else their counts as `table=`.")
    counts, classes, n_missing = _tabulate(predicted, reference) if table is None else _read(table)
    names = level_names(classes, "The table")
    if len(names) < 2:
        raise InputError(
            f"`reference` has the one class {listing(names)}. Make it a categorical that has the "
            "other classes too."
        )
    if not counts.any():
        raise InputError("No row has both a prediction and a reference.")
    event = _event(positive, names)
    rates = _by_class(counts.astype(float), _prevalences(prevalence, names, event))
    by_class = pd.DataFrame(rates, classes.rename("class"))
    return ConfusionMatrix(
        pd.DataFrame(counts, classes.rename("Prediction"), classes.rename("Reference")),
        _overall(counts),
        by_class if event is None else by_class.iloc[event].rename(None),
        None if event is None else classes.tolist()[event],
        mode,
        int(counts.sum()),
        n_missing,
    )


def post_resample(predicted: Column, reference: Column) -> pd.Series:
    """``caret::postResample``: `accuracy` and `kappa`, or `rmse`, `rsquared` and `mae`.

    `rsquared` is the squared correlation, and NaN if either side is constant. Rows with a missing
    value are left out, with a warning.

    Parameters
    ----------
    predicted, reference
        The predicted and the true values. They are classes if the reference is text, logical or a
        categorical, or if the predictions are a categorical.

    Examples
    --------
    >>> post_resample([1, 3, 5], [1, 4, 4]).round(3).to_dict()
    {'rmse': 0.816, 'rsquared': 0.75, 'mae': 0.667}
    """
    given, truth = side_by_side(predicted, "`predicted`", reference, "`reference`")
    complete = given.notna().to_numpy() & truth.notna().to_numpy()
    if not complete.any():
        raise InputError("No row has both a prediction and a reference.")
    if not complete.all():
        warn(f"{np.count_nonzero(~complete):,} of the rows lack a value, and are left out.")
        given, truth = given[complete], truth[complete]
    if kind_of(truth) == "numeric" and kind_of(given) not in {"factor", "ordered"}:
        found = scores.errors(as_floats(given, "`predicted`"), as_floats(truth, "`reference`"))
        return pd.Series(found, scores.ERRORS)
    return pd.Series(scores.agreement(_tabulate(given, truth)[0]), scores.AGREEMENT)


def _tabulate(predicted: Column, reference: Column) -> tuple[Any, pd.Index, int]:
    given, truth, classes = shared_classes(
        *side_by_side(predicted, "`predicted`", reference, "`reference`")
    )
    complete = (given >= 0) & (truth >= 0)
    counts = scores.confusion_counts(given[complete], truth[complete], len(classes))
    return counts, classes, int(np.count_nonzero(~complete))


def _read(table: Table) -> tuple[Any, pd.Index, int]:
    """The rows of a labelled table are matched to its columns by name."""
    from statmine.stats import CrossTable

    if isinstance(table, CrossTable) and table.values.ndim == 2:
        table = pd.DataFrame(table.values, *table.levels)
    frame = as_frame(table, "`table`")
    counts = as_matrix(frame)
    if (counts < 0).any() or (counts % 1).any():
        raise InputError("`table` must hold counts: whole numbers, none of them negative.")
    rows, columns = (level_names(labels, "`table`") for labels in frame.axes)
    if isinstance(frame.index, pd.RangeIndex) and len(rows) == len(columns):
        rows = rows if set(rows) == set(columns) else columns
    if not set(rows) <= set(columns) or (
        isinstance(frame.columns, pd.RangeIndex) and len(rows) != len(columns)
    ):
        raise InputError(
            f"`table` has the rows {listing(rows)} and the columns {listing(columns)}. "
            "They must be the same classes."
        )
    square = np.zeros((len(columns), len(columns)), np.int64)
    square[pd.Index(columns).get_indexer(pd.Index(rows))] = counts
    return square, pd.Index(frame.columns.tolist()), 0


def _event(positive: Any, names: tuple[str, ...]) -> int | None:
    if len(names) == 2:
        chosen = names[0] if positive is None else level_name(positive)
        return names.index(check_names(chosen, "positive", names, "classes")[0])
    if positive is not None:
        raise InputError(
            f"`positive` has no use with {len(names)} classes: `by_class` has a row for each."
        )
    return None


def _prevalences(prevalence: Any, names: tuple[str, ...], event: int | None) -> Floats | None:
    if prevalence is None:
        return None
    if event is not None and not pd.api.types.is_list_like(prevalence):
        return np.full(2, check_number(prevalence, "prevalence", 0, 1))
    column = pd.Series(prevalence) if isinstance(prevalence, Mapping) else prevalence
    shares = {level_name(k): v for k, v in as_series(column, "`prevalence`").items()}
    if set(shares) != set(names):
        raise InputError(f"`prevalence` must name each of the classes {listing(names)}.")
    return np.array([check_number(shares[name], "prevalence", 0, 1) for name in names])


def _overall(counts: Any) -> pd.Series:
    from statmine.stats import binom_test, mcnemar_test

    right, total = int(np.trace(counts)), int(counts.sum())
    null = counts.sum(axis=0).max() / total
    lower, upper = binom_test(right, total).conf_int or (np.nan, np.nan)
    # The test divides by each pair of opposite cells.
    is_defined = (counts + counts.T + np.eye(len(counts))).all()
    return pd.Series(
        dict(zip(scores.AGREEMENT, scores.agreement(counts), strict=True))
        | {
            "accuracy_lower": lower,
            "accuracy_upper": upper,
            "accuracy_null": null,
            "accuracy_p_value": binom_test(right, total, null, alternative="greater").p_value,
            "mcnemar_p_value": mcnemar_test(table=counts).p_value if is_defined else np.nan,
        }
    )


def _by_class(counts: Floats, prevalence: Floats | None) -> dict[str, Floats]:
    total, hits = counts.sum(), counts.diagonal()
    called, actual = counts.sum(axis=1), counts.sum(axis=0)
    share = actual / total if prevalence is None else prevalence
    with np.errstate(invalid="ignore", divide="ignore"):
        sensitivity, precision = hits / actual, hits / called
        specificity = (total - actual - called + hits) / (total - actual)
        true_alarms, true_calm = sensitivity * share, specificity * (1 - share)
        columns = [
            sensitivity,
            specificity,
            true_alarms / (true_alarms + (1 - specificity) * (1 - share)),
            true_calm / (true_calm + (1 - sensitivity) * share),
            precision,
            sensitivity,
            2 * precision * sensitivity / (precision + sensitivity),
            share,
            hits / total,
            called / total,
            (sensitivity + specificity) / 2,
        ]
    return dict(zip(_SHOWN["everything"], columns, strict=True))
