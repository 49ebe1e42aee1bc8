"""The ternary diagram."""

from typing import TYPE_CHECKING, Any

import numpy as np

from statmine._core.columns import Column, Table, as_factor, as_series, check_same_rows, rows_of
from statmine._core.errors import InputError
from statmine._core.plotting import literal
from statmine._model.simplex import closed
from statmine.compositions._parts import parts_with_zeros

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_GROUPS = 60
# Top, left and right, with room above for the top label, below any title.
_CORNERS = (0, 0.9), (-0.9 / 3**0.5, 0), (0.9 / 3**0.5, 0)
_MARKERS = "os^Dvp"


def ternary(x: Table, *, groups: Column = None, ax: Any = None, **style: Any) -> "Axes":
    """Three-part compositions in a triangle, coloured by `groups`. Zeros lie on its sides.

    As in R, the parts are at the left, the right and the top. `ax` must come from
    ``subplot(projection="ternary")``, and `style` goes to ``scatter``.
    """
    from matplotlib import pyplot
    from mpltern.ternary import TernaryAxes

    parts = parts_with_zeros(x)
    if len(parts.columns) != 3:
        raise InputError(f"`x` has {len(parts.columns)} parts, and a triangle shows 3. Select 3.")
    subsets = _subsets(groups, rows_of(None if parts.single else x, len(parts.index)))
    if ax is None:
        ax = pyplot.figure(figsize=(6.4, 5.6)).add_subplot(projection="ternary", corners=_CORNERS)
        ax.set_title("", y=1.04)  # mpltern's search for a place would take most of the drawing time
    elif not isinstance(ax, TernaryAxes):
        raise InputError('`ax` must be made with projection="ternary", after `import mpltern`.')

    shares, handles = closed(parts.values), []
    for number, rows in enumerate(subsets.values()):
        left, right, top = shares[rows].T
        look = {"s": 22, "marker": _MARKERS[number // 10], "clip_on": False, "zorder": 3} | style
        handles.append(ax.scatter(top, left, right, **look))
    for set_label, name in zip(
        (ax.set_llabel, ax.set_rlabel, ax.set_tlabel), parts.columns, strict=True
    ):
        set_label(literal(name))
    ax.grid(True, color="0.9")
    if groups is not None:
        title = getattr(groups, "name", None)
        title = None if title is None else literal(title)
        ax.legend(handles, list(subsets), title=title, loc="upper left", bbox_to_anchor=(0.85, 1.1))
    return ax


def _subsets(groups: Column, rows: Table) -> dict[str, Any]:
    """The rows of each group, with those of no group last."""
    if groups is None:
        return {"": slice(None)}
    factor = as_factor(as_series(groups, "`groups`"), "`groups`")
    check_same_rows(groups, "`groups`", rows, "`x`")
    used = sorted(np.unique(factor.codes), key=lambda code: code < 0)
    if len(used) > _MOST_GROUPS:
        raise InputError(f"`groups` has {len(used):,} levels; a legend can show {_MOST_GROUPS}.")
    return {literal(factor.levels[c]) if c >= 0 else "NA": factor.codes == c for c in used}
