"""What principal components offer: summaries, scores of new rows, and plots."""

from dataclasses import field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Table, as_matrix, select_columns
from statmine._core.errors import InputError
from statmine._core.groups import Groups, point_size
from statmine._core.labels import is_unlabelled
from statmine._core.options import (
    as_list,
    check_choice,
    check_integer,
    check_number,
    check_optional_flags,
)
from statmine._core.plotting import axes_or_new, literal
from statmine._core.printing import LINE_WIDTH, format_numbers, matrix_text, named_text
from statmine._core.result import Result, frozen
from statmine._model.frame import evaluate, new_rows
from statmine._model.functions import Scope
from statmine._model.syntax import Expression
from statmine.stats._arrows import draw_arrows
from statmine.stats._htest import missing_note

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELS = 100


@frozen
class Importance(Result):
    """R's summary of components: their standard deviations, and their shares of the variance."""

    importance: pd.DataFrame
    heading: str
    digits: int
    _n_printed: int

    def to_frame(self) -> pd.DataFrame:
        """A row for each component."""
        return self.importance.T.set_axis(["sdev", "proportion", "cumulative"], axis=1).copy()

    def _display(self) -> list[str | pd.DataFrame]:
        return [self.heading, self.importance.iloc[:, : self._n_printed]]

    def _text(self) -> str:
        # `prcomp` rounds the shares that it prints, and `princomp` does not.
        shown = self.importance.iloc[:, : self._n_printed].copy()
        shown.iloc[1:] = shown.iloc[1:].round(5) if self.digits < 7 else shown.iloc[1:]
        return f"{self.heading}\n{_numbers_text(shown, self.digits)}"


@frozen
class PrincipalComponents(Result):
    """`loadings` and `scores` have a column for each component kept, and `sdev` has them all.

    `rotation` and `x` are ``prcomp``'s names for the first two. `center` was subtracted from the
    columns, which were then divided by `scale`; each is None if that was not done.
    """

    sdev: pd.Series
    loadings: pd.DataFrame
    scores: pd.DataFrame
    center: pd.Series
    scale: pd.Series | None = None
    n_missing: int = 0
    _variables: tuple[Expression, ...] = field(default=(), kw_only=True)

    @property
    def rotation(self) -> pd.DataFrame:
        return self.loadings

    @property
    def x(self) -> pd.DataFrame:
        return self.scores

    @property
    def n_obs(self) -> int:
        return len(self.scores)

    def predict(self, newdata: Table | None = None) -> pd.DataFrame:
        """The scores of other rows, NaN where a value is missing. Columns are matched by name."""
        if self.scores is None:
            raise InputError("This fit saw only `covmat`, so it has no means to score rows from.")
        if newdata is None:
            return self.scores.copy()
        frame, names = new_rows(newdata), self.loadings.index
        if self._variables:
            columns = evaluate(self._variables, Scope(frame, "`newdata`"))
            frame = pd.DataFrame({name: c.array for name, c in columns.items()}, frame.index)
        elif (is_unlabelled(names) or is_unlabelled(frame.columns)) and not names.isin(
            frame.columns
        ).all():
            if frame.shape[1] != len(names):
                raise InputError(f"`newdata` has {frame.shape[1]} columns, not {len(names)}.")
            frame = frame.set_axis(names, axis="columns")
        values = as_matrix(select_columns(frame, names, "`newdata`"), allow_missing=True)
        values = values if self.center is None else values - self.center.to_numpy()
        values = values if self.scale is None else values / self.scale.to_numpy()
        return pd.DataFrame(values @ self.loadings.to_numpy(), frame.index, self.loadings.columns)

    def to_frame(self) -> pd.DataFrame:
        """Each component's standard deviation and share of the total variance."""
        variances = (self.sdev / self.sdev.max()) ** 2
        shares = variances / variances.sum()
        return pd.DataFrame(
            {"sdev": self.sdev, "proportion": shares, "cumulative": shares.cumsum()}
        )

    def summary(self) -> Importance:
        """R's table of the importance of the components."""
        return self._importance(digits=4)

    def _importance(self, digits: int) -> Importance:
        kept, every = self.loadings.shape[1], len(self.sdev)
        which = f"first k={kept} (out of {every}) " if kept < every else ""
        rows = ["Standard deviation", "Proportion of Variance", "Cumulative Proportion"]
        table = self.to_frame().T.set_axis(rows)
        return Importance(table, f"Importance of {which}components:", digits, kept)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The scree plot, as in R."""
        return self.screeplot(ax)

    def screeplot(
        self, ax: "Axes | None" = None, *, npcs: int = 10, type: str = "barplot"
    ) -> "Axes":
        """The variances of the first `npcs` components, as a "barplot" or as "lines"."""
        variances = self.sdev.iloc[: check_integer(npcs, "npcs", 1)] ** 2
        check_choice(type, "type", ("barplot", "lines"))
        ax, places = axes_or_new(ax), np.arange(1, len(variances) + 1)
        if type == "lines":
            ax.plot(places, variances.to_numpy(), "o-")
        else:
            ax.bar(places, variances.to_numpy())
        ax.set(xticks=places[:: 1 + len(places) // 20], xlabel="Component", ylabel="Variances")
        return ax

    def biplot(
        self,
        ax: "Axes | None" = None,
        *,
        choices: tuple[int, int] = (0, 1),
        scale: float = 1,
        labels: bool | None = None,
        groups: Column = None,
        arrows: int = 30,
    ) -> "Axes":
        """Rows as points, and variables as arrows that are stretched alike to fill the plot.

        Parameters
        ----------
        ax
            The axes to draw on.
        choices
            Two components, counted from 0.
        scale
            With 1 the arrows show covariances, and with 0 the points show distances.
        labels
            Whether to name the rows. By default, up to 100 are.
        groups
            Each row's group, for its colour.
        arrows
            The most to draw. They are the longest, and the title says how many there are.
        """
        check_optional_flags(labels=labels)
        last = self.loadings.shape[1] - 1
        shown = [check_integer(choice, "choices", 0, last) for choice in as_list(choices)]
        if len(shown) != 2:
            raise InputError(f"`choices` is {choices!r}; it must be two components.")
        stretch = self.sdev.to_numpy()[shown] ** check_number(scale, "scale", 0, 1)
        scores = self.predict() if self.scores is None else self.scores
        points = scores.iloc[:, shown].to_numpy() / np.where(stretch > 0, stretch, 1)
        tips = self.loadings.to_numpy()[:, shown] * stretch
        tips *= 0.8 * np.abs(points).max() / np.abs(tips).max()

        grouped, most = Groups.read(groups, scores, "the fit"), check_integer(arrows, "arrows", 0)
        ax = axes_or_new(ax, (6 + grouped.legend_width(), 6))
        draw_rows(ax, points, scores.index, labels, grouped)
        draw_arrows(ax, tips, self.loadings.index, most, "0.1" if grouped.are_given else "C3")
        shares = self.to_frame().proportion.iloc[shown]
        first, second = (f"{name} ({share:.0%})" for name, share in shares.items())
        ax.set(xlabel=first, ylabel=second)
        return ax

    def _notes(self) -> list[str]:
        return missing_note(self.n_missing)

    def _size(self) -> str:
        rows = "" if self.scores is None else f" and  {self.n_obs} observations"
        return f" {len(self.loadings)}  variables{rows}."

    def _display(self) -> list[str | pd.DataFrame]:
        title = f"Principal components of {' '.join(self._size().split())}"
        return [title, self.to_frame(), "Loadings:", self.loadings]

    def _text(self) -> str:
        n, k = self.loadings.shape
        lines = [f"Standard deviations (1, .., p={len(self.sdev)}):", _indexed_text(self.sdev), ""]
        lines += [f"Rotation (n x k) = ({n} x {k}):", _numbers_text(self.loadings)]
        return "\n".join(lines + self._notes())


@frozen
class Princomp(PrincipalComponents):
    """Prints as R's ``princomp`` does. From `covmat` alone, `scores` and `center` are None."""

    @property
    def n_obs(self) -> int | None:  # type: ignore[override]
        return None if self.scores is None else len(self.scores)

    def summary(self) -> Importance:
        """R's table of the importance of the components."""
        return self._importance(digits=7)

    def _text(self) -> str:
        sdev = named_text(format_numbers(self.sdev), self.sdev.index)
        return "\n".join(["Standard deviations:", sdev, "", self._size(), *self._notes()])


def draw_rows(
    ax: "Axes", points: Floats, names: pd.Index, labels: bool | None, groups: Groups | None = None
) -> None:
    groups = groups or Groups.read(None, names)
    look = {"alpha": 0.8} if groups.are_given else {"color": "0.6"}
    groups.legend(ax, groups.scatter(ax, points, s=point_size(len(points), 20), **look))
    if len(points) <= _MOST_LABELS if labels is None else labels:
        for name, point in zip(names, points, strict=True):
            ax.annotate(literal(name), point, (2, 2), textcoords="offset points", size="x-small")
    ax.set(aspect="equal", adjustable="datalim")


def _numbers_text(frame: pd.DataFrame, digits: int = 7) -> str:
    """As R prints a matrix, with one notation in each column."""
    shown = frame.iloc[:_MOST_LABELS]
    columns = [format_numbers(column, digits) for column in shown.to_numpy().T]
    more = f"\n... and {len(frame) - len(shown):,} more" if len(frame) > len(shown) else ""
    return matrix_text(columns, shown.index, shown.columns) + more


def _indexed_text(values: pd.Series) -> str:
    """A vector without names, each line led by the position of its first value."""
    cells = format_numbers(values)
    width, margin = max(map(len, cells)), len(f"[{len(cells)}]")
    per_line = (LINE_WIDTH - margin) // (width + 1)
    return "\n".join(
        f"[{at + 1}]".rjust(margin)
        + "".join(f" {cell:>{width}}" for cell in cells[at : at + per_line])
        for at in range(0, len(cells), per_line)
    )
