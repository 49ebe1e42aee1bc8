"""SPSS, Stata and SAS files, with their labels and measurement levels as dtypes."""

from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from statmine.io._options import Options

READSTAT_FUNCTIONS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def read_labelled(path: Path, options: Options) -> pd.DataFrame:
    import pyreadstat

    function = READSTAT_FUNCTIONS[path.suffix.lower()]
    settings: dict[str, Any] = {"dates_as_pandas_datetime": True}
    if function == "read_sav":
        settings["user_missing"] = True  # the only way to learn which labels are for missing codes
    if options.encoding:
        settings["encoding"] = options.encoding
    frame, about = getattr(pyreadstat, function)(str(path), **settings)
    columns = {
        name: _column(
            column,
            about.variable_value_labels.get(name, {}),
            about.variable_measure.get(name),
            about.missing_ranges.get(name, []),
        )
        for name, column in frame.items()
    }
    table = pd.DataFrame(columns, copy=False)
    if labels := {name: label for name, label in about.column_names_to_labels.items() if label}:
        table.attrs["labels"] = labels
    return table


def _column(
    column: pd.Series, labels: dict[Any, str], measure: str | None, missing: list[dict[str, Any]]
) -> pd.Series:
    is_text = column.dtype.kind == "O"
    for span in missing:
        column = column.mask(column.between(span["lo"], span["hi"]))
        labels = {code: x for code, x in labels.items() if not span["lo"] <= code <= span["hi"]}
    if is_text:  # these formats have no missing text but the empty one
        column = column.mask(column == "")
    elif column.dtype.kind not in "iuf":
        return column
    else:  # Stata labels its missing values .a to .z too
        labels = {code: label for code, label in labels.items() if not isinstance(code, str)}

    # SPSS calls any column with few values nominal, so without labels that says little.
    if measure != "ordinal" and not labels:
        return column
    observed = set(column.dropna().unique().tolist())
    if measure not in {"ordinal", "nominal"} and not observed <= labels.keys():
        return column
    codes = sorted(observed | labels.keys())
    positions = pd.Index(codes).get_indexer(column)
    return pd.Series(
        pd.Categorical.from_codes(positions, _levels(codes, labels), measure != "nominal")
    )


def _levels(codes: list[Any], labels: dict[Any, str]) -> list[Any]:
    """A label for each code, with the code itself where the label is absent or shared."""
    plain = [int(code) if isinstance(code, float) and code.is_integer() else code for code in codes]
    if not labels:
        return plain
    names = [labels.get(code) or str(code) for code in plain]
    uses = Counter(names)
    return [
        f"{name} ({code})" if uses[name] > 1 else name
        for name, code in zip(names, plain, strict=True)
    ]
