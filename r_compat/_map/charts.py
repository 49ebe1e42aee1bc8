"""Histograms, box plots and the charts of a table."""

# ruff: noqa: SIM905
import re
from typing import Any

import numpy as np
import pandas as pd

from r_compat._map import Call, Entry, Field, NotCovered
from r_compat._map._entry import Code
from r_compat._map._rules import IGNORED, choice, ignored, only, same, selected_rows, unsupported
from r_compat._map._tables import column, flat

_DRAWING = ignored(
    *"""add adj angle ann asp at axes bg border boxwex bty cex cex.axis cex.lab cex.main col
    col.axis col.lab col.main density font font.lab font.main frame.plot freq horizontal labels las
    log lty lwd main mar mgp names notch oma outcol outline outpch pars pch plot prob probability
    staplewex sub varwidth warn.unused width xaxs xaxt xlab xlim xpd yaxs yaxt ylab ylim""".split()
)
_PANELS = ignored(
    *"""panel lower.panel upper.panel diag.panel text.panel label.pos line.main cex.labels
    font.labels row1attop gap horInd verInd horOdd verOdd data subset na.action""".split()
)
_GLYPHS = ignored(
    *"""full scale radius locations nrow ncol len key.loc key.labels key.xpd flip.labels
    draw.segments col.segments col.stars col.lines which.row fill face.type byrow""".split()
)
_FURTHER = [f"..{number}" for number in range(1, 20)]
_RULES = {"sturges": "Sturges", "scott": "Scott", "fd": "FD", "freedman-diaconis": "FD"}


def _breaks(name: str, value: Any, call: Call) -> dict[str, Any]:
    if call.forms[name]["type"] == "opaque":
        raise unsupported(name, call)
    if isinstance(value, str):
        return choice("breaks", _RULES)(name, value.lower(), call)
    return {"breaks": value}


def _groups(name: str, value: Any, call: Call) -> dict[str, Any]:
    """``y ~ a * b`` as a column and its groups."""
    data, (left, _, right) = call.args.get("data", {}), value.partition("~")
    y, *groups = (term.strip(" `") for term in [left, *re.split(r"[+*:](?![^`]*`\s*$)", right)])
    if not all(term in data for term in (y, *groups)):
        raise NotCovered("Compute this formula's terms as columns first.")
    rows = Code("{}.iloc[{}]", [data, selected_rows(call)]) if "subset" in call.args else data
    return {"x": Code("{}[{}]", [rows, [y, *groups]]), "by": groups}


def _samples(name: str, value: Any, call: Call) -> dict[str, Any]:
    """A list of samples, or several arguments, whose lengths may differ."""
    others = [call.args[key] for key in _FURTHER if key in call.args]
    samples = [value, *others] if others else value
    if not isinstance(samples, list):
        return {name: value}
    items = ", ".join(f"{number}: {{}}" for number in range(1, len(samples) + 1))
    return {name: Code("{{" + items + "}}", samples)}


def _heights(ax: Any) -> Any:
    """Where the whiskers, hinges and medians are drawn. Outliers are points, with no line."""
    lines = [line.get_ydata() for line in ax.lines if line.get_linestyle() != "None"]
    return pd.Series(np.concatenate(lines))


def _distinct(values: Any) -> Any:
    numbers = flat(values)
    return np.unique(numbers[~np.isnan(numbers)].astype(np.float32))


_BOXES = [Field("stats", _heights, both=_distinct)]

ENTRIES = [
    Entry(
        "graphics::hist",
        "descriptive.hist({x})",
        args={
            **_DRAWING,
            "x": column(),
            "breaks": _breaks,
            "nclass": _breaks,
            **same("right", "include.lowest", "fuzz"),
        },
        fields=[Field(name, both=flat) for name in ("breaks", "counts", "density", "mids")],
        returns="Histogram",
    ),
    Entry(
        "grDevices::boxplot.stats",
        "descriptive.boxplot_stats({x})",
        args={"x": column(), "coef": "coef", **ignored("do.conf", "do.out")},
        fields=[
            *(Field(name, both=flat) for name in ("stats", "n", "conf")),
            Field("out", both=flat, when=lambda call: call.args.get("do.out", True)),
        ],
        returns="BoxplotStats",
    ),
    Entry(
        "graphics::boxplot",
        "descriptive.boxplot({x})",
        on="formula",
        args={
            **_DRAWING,
            **ignored("data", "subset", "drop", "sep", "lex.order"),
            "formula": _groups,
            "range": "coef",
        },
        fields=_BOXES,
    ),
    *(
        Entry(
            "graphics::boxplot",
            "descriptive.boxplot({x})",
            on=on,
            args={
                **_DRAWING,
                **ignored(*_FURTHER),
                "x": _samples,
                "range": "coef",
                "use.cols": only(True),
            },
            fields=_BOXES,
        )
        for on in ((), "matrix")
    ),
    # These give no figure to compare, so they are not reported.
    Entry("graphics::pairs", "descriptive.pairs({x})", args=_DRAWING | _PANELS, quiet=True),
    Entry(
        "graphics::pairs",
        "descriptive.pairs({data})",
        on="formula",
        args={**_DRAWING, **_PANELS, "formula": IGNORED, "data": "data"},
        quiet=True,
    ),
    Entry("graphics::stars", "descriptive.stars({x})", args=_DRAWING | _GLYPHS, quiet=True),
    Entry("TeachingDemos::faces", "descriptive.faces({xy})", args=_DRAWING | _GLYPHS, quiet=True),
]
