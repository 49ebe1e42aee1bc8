"""SPSS, Stata and SAS files, with their labels, measurement levels and formats as dtypes."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.errors import InputError
from statmine._core.labels import labelled_column, without_codes
from statmine.io._damage import damaged_on, first_line
from statmine.io._options import Options
from statmine.io._table import TEXT

_DAY, _SECOND, _MILLISECOND = 86_400e6, 1e6, 1e3  # in microseconds
# For each program, the formats of times: a pattern, the unit, and the origin (None for a duration).
_SPSS = [
    (r"([AEJS]?DATE|QYR|MOYR|WKYR|DATETIME|YMDHMS)[\d.]*", _SECOND, "1582-10-14"),
    (r"[DM]?TIME[\d.]*", _SECOND, None),
]
_STATA = [(r"%-?t?d.*", _DAY, "1960-01-01"), (r"%-?t[cC].*", _MILLISECOND, "1960-01-01")]
_SAS = [
    (
        r"(DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]+|NLDATM[A-Z]*|([BE]|IS)8601D[TNZX])[\d.]*",
        _SECOND,
        "1960-01-01",
    ),
    (
        r"(TIME|TIMEAMPM|TOD|HHMM|MMSS|HOUR|NLTIME?[A-Z]*|([BE]|IS)8601(T[MZX]|LZ))[\d.]*",
        _SECOND,
        None,
    ),
    (
        r"(DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|WEEKDAT[EX]|WORDDAT[EX]"
        r"|JULIAN|DAY|DOWNAME|WEEKDAY|MONNAME|MONTH|QTR|YEAR|NLDATE[A-Z]*|([BE]|IS)8601DA)[\d.]*",
        _DAY,
        "1960-01-01",
    ),
]
FORMATS: dict[str, tuple[str, Any]] = {
    ".sav": ("read_sav", _SPSS),
    ".zsav": ("read_sav", _SPSS),
    ".por": ("read_por", _SPSS),
    ".dta": ("read_dta", _STATA),
    ".sas7bdat": ("read_sas7bdat", _SAS),
    ".xpt": ("read_xport", _SAS),
}
# Stata's %tC counts the leap second that came before each of these months.
_LEAP_SECONDS = (
    "1972-07 1973-01 1974-01 1975-01 1976-01 1977-01 1978-01 1979-01 1980-01 1981-07 1982-07 "
    "1983-07 1985-07 1988-01 1990-01 1991-01 1992-07 1993-07 1994-07 1996-01 1997-07 1999-01 "
    "2006-01 2009-01 2012-07 2015-07 2017-01"
)


def read_labelled(path: Path, options: Options) -> pd.DataFrame:
    import pyreadstat

    function, times = FORMATS[path.suffix.lower()]
    settings: dict[str, Any] = {"disable_datetime_conversion": True}
    if function == "read_sav":
        settings["user_missing"] = True  # the only way to learn which labels are for missing codes
    if options.encoding:
        settings["encoding"] = options.encoding
    with damaged_on(pyreadstat.ReadstatError, kind=f"{path.suffix} file"):
        try:
            frame, about = getattr(pyreadstat, function)(str(path), **settings)
        except (pyreadstat.ReadstatError, UnicodeError) as error:
            if re.search(
                "(?i)encoding|character set|codec|convert string", reason := first_line(error)
            ):
                raise InputError(
                    f"its text cannot be decoded ({reason}). Give `encoding`."
                ) from None
            if re.search("(?i)not supported|unsupported", reason):
                raise InputError(
                    f"it is damaged, or of a version that is not known ({reason})."
                ) from None
            raise

    def column(name: str, values: pd.Series) -> pd.Series:
        labels = about.variable_value_labels.get(name, {})
        ranges = [(span["lo"], span["hi"]) for span in about.missing_ranges.get(name, [])]
        if about.readstat_variable_types[name] == "string":  # the empty one is the missing text
            values, missing = values.astype(TEXT), ["", *options.na_values]
        else:  # Stata labels its missing values .a to .z too
            values = values.astype(float) if values.dtype == object else values
            labels = {code: label for code, label in labels.items() if not isinstance(code, str)}
            missing, form = list(options.na_values), about.original_variable_types[name] or ""
            for pattern, unit, origin in times:
                if re.fullmatch(pattern, form, re.IGNORECASE):
                    return _times(without_codes(values, missing, ranges), unit, origin, form)
        measure = about.variable_measure.get(name)
        return labelled_column(
            values,
            labels,
            missing=missing,
            missing_ranges=ranges,
            ordinal=measure == "ordinal",
            nominal=measure == "nominal",
            use_labels=options.labels,
        )

    table = pd.DataFrame({name: column(name, x) for name, x in frame.items()}, copy=False)
    if labels := {name: label for name, label in about.column_names_to_labels.items() if label}:
        table.attrs["labels"] = labels
    return table


def _times(values: pd.Series, unit: float, origin: str | None, form: str) -> pd.Series:
    counts = values.to_numpy(float)
    if (np.abs(counts) * unit > 9e18).any():
        return values  # no time is that far off, so the format is a slip
    # Whole units go apart, because a double cannot count the microseconds since 1582. Nor can it
    # hold them in its seconds, so SPSS's dates are rounded to the ten.
    fraction, whole = np.modf(np.nan_to_num(counts))
    digits = -1 if origin == "1582-10-14" else 0
    ticks = whole.astype(np.int64) * int(unit) + np.round(fraction * unit, digits).astype(np.int64)
    spans = np.where(np.isnan(counts), np.timedelta64("NaT", "us"), ticks.astype("m8[us]"))
    is_clock = re.fullmatch(r"%-?t[cC][HhMmSs:.]+", form) and not (counts > 1e10).any()
    if origin is None or is_clock:
        return pd.Series(spans)
    moments = np.datetime64(origin, "us") + spans
    if re.match("%-?tC", form):
        leaps = np.array(_LEAP_SECONDS.split(), "M8[us]")
        counted = leaps + np.arange(len(leaps)).astype("m8[s]")
        moments -= np.searchsorted(counted, moments, "right").astype("m8[s]")
    return pd.Series(moments)
