"""ROC curves, with DeLong's interval and test, as in pROC."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Flags, Floats, Integers, Table, as_floats, as_series
from statmine._core.errors import InputError, warn
from statmine._core.options import check_choice, check_flags, check_number, check_optional_flags
from statmine._core.plotting import axes_or_new, literal
from statmine._core.printing import format_number
from statmine._core.result import Result, frozen
from statmine._model.encoding import level_name
from statmine._model.frame import model_frame
from statmine._model.scores import area_under_roc, share_below, tally
from statmine.metrics._input import as_scores, left_out_note, side_by_side, two_classes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from statmine.stats import HTest

_AXES = ("specificity", "sensitivity")


@frozen
class Roc(Result):
    """A ROC curve. `levels` are the controls' class and the cases'.

    With the `direction` "<" a row counts as a case if its predictor is at least the threshold,
    and with ">" if it is at most the threshold.
    """

    levels: tuple[Any, Any]
    direction: str
    name: str
    _roles: Integers  # for each row given: 0 for a control, 1 for a case, and negative otherwise
    _scores: Floats  # signed so that cases are high

    @cached_property
    def _used(self) -> Flags:
        return (self._roles >= 0) & ~np.isnan(self._scores)

    @cached_property
    def _tally(self) -> tuple[Floats, Integers, Integers]:
        return tally(self._scores[self._used], self._roles[self._used] == 1)

    @property
    def _sign(self) -> int:
        return 1 if self.direction == "<" else -1

    @property
    def n_controls(self) -> int:
        return int(self._tally[1].sum())

    @property
    def n_cases(self) -> int:
        return int(self._tally[2].sum())

    @property
    def n_obs(self) -> int:
        return self.n_controls + self.n_cases

    @property
    def auc(self) -> float:
        """The area under the curve: the chance of ranking a case and a control rightly."""
        return area_under_roc(*self._tally[1:])

    @property
    def thresholds(self) -> Floats:
        """Midway between neighbouring values, from calling every row a case to calling none."""
        distinct = self._tally[0]
        middles = distinct[:-1] / 2 + distinct[1:] / 2
        # The middle of neighbouring doubles may round down, which would let the lower one in.
        middles = np.where(middles > distinct[:-1], middles, distinct[1:])
        return self._sign * np.concatenate([[-np.inf], middles, [np.inf]]) + 0.0

    @property
    def specificities(self) -> Floats:
        return self._below(0) / self.n_controls

    @property
    def sensitivities(self) -> Floats:
        return (self.n_cases - self._below(1)) / self.n_cases

    @property
    def variance(self) -> float:
        """DeLong's estimate of the variance of `auc`."""
        return _variance(*self._placements(self._used))

    def confint(self, level: float = 0.95) -> tuple[float, float]:
        """DeLong's interval for `auc`, cut off at 0 and 1: ``pROC::ci.auc``.

        Parameters
        ----------
        level
            The confidence level.
        """
        from scipy.special import ndtri

        level = check_number(level, "level", 0, 1, strict=True)
        reach = float(ndtri((1 + level) / 2)) * math.sqrt(self.variance)
        if reach == 0:
            warn("DeLong's variance is 0, so the interval has no width and overstates certainty.")
        return max(self.auc - reach, 0.0), min(self.auc + reach, 1.0)

    def partial_auc(
        self, low: float, high: float, *, focus: str = "specificity", correct: bool = False
    ) -> float:
        """The area under a part of the curve.

        Parameters
        ----------
        low, high, focus
            The range of the "specificity" or "sensitivity".
        correct
            Rescale as McClish did, so that chance gives 0.5 and a perfect test 1.
        """
        check_flags(correct=correct)
        low, high = sorted((check_number(low, "low", 0, 1), check_number(high, "high", 0, 1)))
        if low == high:
            raise InputError(f"`low` and `high` are both {low}, which leaves no area.")
        x, y = self._along(check_choice(focus, "focus", _AXES))
        starts, stops = np.clip(x[:-1], low, high), np.clip(x[1:], low, high)
        wide = np.flatnonzero(stops > starts)
        slopes = np.diff(y)[wide] / np.diff(x)[wide]
        heights = y[wide] + slopes * ((starts + stops)[wide] / 2 - x[wide])
        area = float(heights @ (stops - starts)[wide])
        chance = (high - low) * (1 - (high + low) / 2)
        return (1 + (area - chance) / (high - low - chance)) / 2 if correct else area

    def coords(self, x: float | Column | None = None, *, input: str = "threshold") -> pd.DataFrame:
        """Points of the curve, with their counts and rates: ``pROC::coords``.

        Parameters
        ----------
        x
            Where to read the curve. By default, at all of its `thresholds`.
        input
            What `x` is: a "threshold", a "specificity" or a "sensitivity". A rate between two
            points is interpolated, and has no threshold.
        """
        check_choice(input, "input", ("threshold", *_AXES))
        if x is None:
            return self._points(self.thresholds, self._below(0), self._below(1))
        column = as_series([x] if np.isscalar(x) else x, "`x`")
        wanted = as_floats(column, "`x`", allow_infinite=True)
        if input == "threshold":
            at = self._tally[0].searchsorted(self._sign * wanted)
            return self._points(wanted, self._below(0)[at], self._below(1)[at])
        if ((wanted < 0) | (wanted > 1)).any():
            raise InputError(f"`x` must be from 0 to 1, as a {input} is.")
        rates, _ = self._along(input)
        after = rates.searchsorted(wanted)  # of equal rates the first, whose other rate is best
        before = np.maximum(after - 1, 0)
        exact = rates[after] == wanted
        back = (rates[after] - wanted) / np.where(exact, 1, rates[after] - rates[before])
        if input == "sensitivity":
            before, after = len(rates) - 1 - before, len(rates) - 1 - after
        counts = (c[after] + back * (c[before] - c[after]) for c in map(self._below, (0, 1)))
        return self._points(np.where(exact, self.thresholds[after], np.nan), *counts)

    def best(
        self, *, method: str = "youden", cost: float = 1.0, prevalence: float = 0.5
    ) -> pd.DataFrame:
        """The best threshold, as a row of `coords`, or a row for each of several that tie.

        Parameters
        ----------
        method
            "youden" for the largest sum of sensitivity and specificity, or "closest.topleft".
        cost, prevalence
            The cost of a missed case in false alarms, and the cases' share of the population.
        """
        check_choice(method, "method", ("youden", "closest.topleft"))
        prevalence = check_number(prevalence, "prevalence", 0, 1, strict=True)
        weight = (1 - prevalence) / (check_number(cost, "cost", 0, strict=True) * prevalence)
        power = 1 if method == "youden" else 2
        losses = (1 - self.sensitivities) ** power + weight * (1 - self.specificities) ** power
        # Sums that are equal as fractions may differ in their last bits.
        at = np.flatnonzero(losses <= losses.min() + 4 * np.finfo(float).eps * max(weight, 1))
        return self._points(self.thresholds[at], self._below(0)[at], self._below(1)[at])

    def to_frame(self) -> pd.DataFrame:
        return self.coords()

    def plot(
        self, ax: "Axes | None" = None, *, label: str | None = None, best: bool = False
    ) -> "Axes":
        """Draw the curve. Pass the axes of an earlier one to compare them.

        Parameters
        ----------
        ax
            Where to draw.
        label
            The curve's name in the legend, by default the predictor's.
        best
            Mark Youden's best threshold.
        """
        check_flags(best=best)
        ax = axes_or_new(ax, (4.8, 4.8))
        if not ax.lines:
            ax.plot([0, 1], [0, 1], ":", color="grey")
        name = literal(self.name if label is None else label).lstrip("_")
        legend = f"{name} (AUC {self.auc:.3f})"
        (line,) = ax.plot(1 - self.specificities, self.sensitivities, label=legend)
        for point in self.best().head(3).itertuples() if best else ():
            place = 1 - point.specificity, point.sensitivity
            ax.plot(*place, "o", color=line.get_color())
            ax.annotate(f"{point.threshold:.4g}", place, (6, -12), textcoords="offset points")
        ax.set(xlabel="1 − specificity", ylabel="Sensitivity", aspect="equal")
        ax.legend(loc="lower right", frameon=False)
        return ax

    def _below(self, role: int) -> Integers:
        """How many controls or cases are below each threshold."""
        return np.append(0, np.cumsum(self._tally[1 + role]))

    def _along(self, rate: str) -> tuple[Floats, Floats]:
        """The curve, as one rising rate and the other."""
        if rate == "specificity":
            return self.specificities, self.sensitivities
        return self.sensitivities[::-1], self.specificities[::-1]

    def _points(self, thresholds: Floats, tn: Any, fn: Any) -> pd.DataFrame:
        tp, fp = self.n_cases - fn, self.n_controls - tn
        with np.errstate(invalid="ignore"):
            ppv, npv = tp / (tp + fp), tn / (tn + fn)
        rates = {"specificity": tn / self.n_controls, "sensitivity": tp / self.n_cases}
        rates |= {"accuracy": (tp + tn) / self.n_obs, "ppv": ppv, "npv": npv}
        counts = {"tn": tn, "tp": tp, "fn": fn, "fp": fp}
        return pd.DataFrame({"threshold": thresholds, **rates, **counts})

    def _placements(self, rows: Flags) -> tuple[Floats, Floats]:
        """For each control and each case, the share of the other group that it ranks rightly."""
        is_case = self._roles[rows] == 1
        if min(is_case.sum(), (~is_case).sum()) < 2:
            raise InputError("DeLong's variance needs at least two cases and two controls.")
        distinct, at = np.unique(self._scores[rows], return_inverse=True)
        controls, cases = (np.bincount(at[g], minlength=len(distinct)) for g in (~is_case, is_case))
        return 1 - share_below(cases)[at[~is_case]], share_below(controls)[at[is_case]]

    def _notes(self) -> list[str]:
        others = int(np.count_nonzero(self._roles == -2))
        notes = left_out_note(len(self._roles) - self.n_obs - others)
        return notes + [f"({others:,} of other classes left out)"] * bool(others)

    def _display(self) -> list[str | pd.DataFrame]:
        return [*self._text().split("\n"), "Best threshold:", self.best()]

    def _text(self) -> str:
        control, case = map(level_name, self.levels)
        data = (
            f"Data: {self.name} in {self.n_controls} controls ({control}) "
            f"{self.direction} {self.n_cases} cases ({case})."
        )
        area = f"Area under the curve: {format_number(self.auc, 4)}"
        return "\n".join([data, area, *self._notes()])


def roc(
    response: Column | str,
    predictor: Column | Table,
    *,
    levels: Column | None = None,
    direction: str = "auto",
) -> Roc:
    """The ROC curve of a predictor of two classes, and its area: ``pROC::roc``.

    Rows with a missing value are left out, and counted.

    Parameters
    ----------
    response, predictor
        Each row's class, and its score: a number or an ordered categorical. Or a formula such as
        ``"outcome ~ marker"``, and the table.
    levels
        The class of the controls, then that of the cases. By default the first and second level.
    direction
        "<" if cases score higher than controls, and ">" if lower. As in pROC, "auto" compares the
        medians, which flatters a useless score: give the direction when you judge a model.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44, 837-845.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> curve = roc("Kyphosis ~ Start", load("kyphosis"))
    >>> curve
    Data: Start in 64 controls (absent) > 17 cases (present).
    Area under the curve: 0.8235
    >>> curve.best()["threshold"].tolist()
    [12.5]
    """
    check_choice(direction, "direction", ("auto", "<", ">"))
    if isinstance(response, str):
        frame = model_frame(response, predictor)
        if len(frame.response) != 1 or len(frame.predictors) != 1 or frame.offset is not None:
            raise InputError("The formula must have one variable on each side, as in 'y ~ score'.")
        ((name, predictor),), (response,) = frame.predictors.items(), frame.response.values()
        predictor = predictor.rename(name)
    classes, values = side_by_side(response, "`response`", predictor, "`predictor`")
    roles, names = two_classes(classes, "`response`", levels, "levels")
    scores = as_scores(values, "`predictor`")
    controls, cases = (scores[(roles == role) & ~np.isnan(scores)] for role in (0, 1))
    for group, level in zip((controls, cases), names, strict=True):
        if not len(group):
            raise InputError(f"`predictor` is missing in every row of the class {level!r}.")
    if direction == "auto":
        direction = "<" if np.median(controls) <= np.median(cases) else ">"
    name = values.name if isinstance(values.name, str) else "predictor"
    return Roc(names, direction, name, roles, scores * (1 if direction == "<" else -1))


def roc_test(
    roc1: Roc,
    roc2: Roc,
    *,
    paired: bool | None = None,
    alternative: str = "two.sided",
    conf_level: float = 0.95,
) -> "HTest":
    """DeLong's test that two ROC curves have the same area: ``pROC::roc.test``.

    Parameters
    ----------
    roc1, roc2
        Two results of `roc`.
    paired
        Whether they score the same rows. By default they do if their responses are the same, row
        for row. A paired test uses the rows that have both scores.
    alternative
        "two.sided", or that the first area is "less" or "greater".
    conf_level
        The level of the two-sided interval for the difference.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> start, age = (roc(f"Kyphosis ~ {x}", load("kyphosis")) for x in ("Start", "Age"))
    >>> round(roc_test(start, age).p_value, 4)
    0.0055
    """
    from scipy.special import stdtr, stdtrit

    from statmine.stats import HTest

    check_optional_flags(paired=paired)
    if not (isinstance(roc1, Roc) and isinstance(roc2, Roc)):
        raise InputError("`roc1` and `roc2` must be results of `roc(response, predictor)`.")
    check_choice(alternative, "alternative", ("two.sided", "less", "greater"))
    conf_level = check_number(conf_level, "conf_level", 0, 1, strict=True)
    same_rows = np.array_equal(roc1._roles, roc2._roles)
    if paired and not same_rows:
        raise InputError("A paired test needs curves with the same response, row for row.")
    paired = same_rows if paired is None else paired
    rows = [roc1._used & roc2._used] * 2 if paired else [roc1._used, roc2._used]
    first, second = roc1._placements(rows[0]), roc2._placements(rows[1])
    areas, sizes = [float(first[1].mean()), float(second[1].mean())], np.array([*map(np.sum, rows)])
    if paired:
        variances = np.array([_variance(first[0] - second[0], first[1] - second[1])])
    else:
        variances = np.array([_variance(*first), _variance(*second)])
    difference, error = areas[0] - areas[1], math.sqrt(variances.sum())
    df = math.inf if paired or not error else error**4 / float(np.sum(variances**2 / (sizes - 1)))
    if error == 0 and difference:
        warn("DeLong's variance is 0, so the p-value overstates certainty.")
    z = difference / error if error else math.copysign(math.inf, difference) if difference else 0.0
    tails = {"less": stdtr(df, z), "greater": stdtr(df, -z), "two.sided": 2 * stdtr(df, -abs(z))}
    reach = float(stdtrit(df, (1 + conf_level) / 2)) * error
    samples = (roc1,) if paired else (roc1, roc2)
    n_obs = int(sizes[: len(samples)].sum())
    return HTest(
        f"DeLong's test for two {'correlated ' * paired}ROC curves",
        f"{roc1.name} and {roc2.name}",
        float(tails[alternative]),
        n_obs,
        sum(int(np.count_nonzero(curve._roles != -2)) for curve in samples) - n_obs,
        statistics={"Z" if paired else "D": z},
        parameters={} if paired else {"df": df},
        estimates={"AUC of roc1": areas[0], "AUC of roc2": areas[1]},
        null_values={"difference in AUC": 0.0},
        alternative=alternative,
        conf_int=(difference - reach, difference + reach),
        conf_level=conf_level,
        std_error=error,
    )


def _variance(controls: Floats, cases: Floats) -> float:
    """Of the mean placement. Equal values give exactly 0, whatever the rounding of their mean."""
    return float(sum(np.var(x - x[0], ddof=1) / len(x) for x in (controls, cases)))
