"""A fit as lavaan's ``summary`` lays it out."""

import textwrap
from collections.abc import Mapping

import numpy as np
import pandas as pd

from statmine._core.printing import frame_text

_SHOWN = {
    "Test statistic": "chisq",
    "Degrees of freedom": "df",
    "P-value": "pvalue",
    "Scaling factor": "chisq_scaling_factor",
    "CFI": "cfi",
    "TLI": "tli",
    "RMSEA": "rmsea",
    "  90% interval, lower": "rmsea_ci_lower",
    "  90% interval, upper": "rmsea_ci_upper",
    "SRMR": "srmr",
    "AIC": "aic",
    "BIC": "bic",
}
_HEADINGS = {
    "estimate": "Estimate",
    "std_error": "Std.Err",
    "statistic": "z-value",
    "p_value": "P(>|z|)",
    "std_all": "Std.all",
}
_LONGEST_WORDING = 50


def fit_table(measures: pd.Series) -> pd.DataFrame:
    """The usual indices as text, with a column for each version that the estimator has."""
    columns = {}
    for title, suffix in (("Standard", ""), ("Scaled", "_scaled"), ("Robust", "_robust")):
        names = {row: name + suffix for row, name in _SHOWN.items()}
        names["Scaling factor"] = "chisq_scaling_factor" * (title == "Scaled")
        columns[title] = {
            row: _number(measures.get(name, np.nan), 0 if name.startswith("df") else 3)
            for row, name in names.items()
        }
    table = pd.DataFrame(columns)
    return table.loc[(table != "").any(axis=1), (table != "").any()]


def _number(value: float, decimals: int = 3) -> str:
    return "" if np.isnan(value) else f"{value:.{decimals}f}"


def sections(estimates: pd.DataFrame) -> dict[str, pd.DataFrame]:
    op, is_own = estimates.op, estimates.lhs == estimates.rhs
    chosen = {
        "Latent Variables": op == "=~",
        "Covariances": (op == "~~") & ~is_own,
        "Intercepts": (op == "~1") & (estimates.estimate != 0),
        "Thresholds": op == "|",
        "Variances": (op == "~~") & is_own,
    }
    return {title: estimates[rows] for title, rows in chosen.items() if rows.any()}


def summary_text(
    measures: pd.Series | None, estimates: pd.DataFrame, wording: Mapping[str, str]
) -> list[str]:
    blocks = [f"{title}:\n{_section(rows, wording)}" for title, rows in sections(estimates).items()]
    return blocks if measures is None else [frame_text(fit_table(measures)), *blocks]


def _section(table: pd.DataFrame, wording: Mapping[str, str]) -> str:
    rows, notes = [["", *_HEADINGS.values()]], [""]
    for row in table.to_dict("records"):
        label = f" ({row['label']})" if row["label"] else ""
        figures = [_number(row[column]) for column in _HEADINGS]
        figures[1] = figures[1] if row["std_error"] else ""
        rows.append([f"  {row['lhs']} {row['op']} {row['rhs']}{label}", *figures])
        words = str(wording.get(row["rhs"], "")) if row["op"] == "=~" else ""
        notes.append(textwrap.shorten(words, _LONGEST_WORDING, placeholder=" …"))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), note]).rstrip()
        for (name, *cells), note in zip(rows, notes, strict=True)
    )
