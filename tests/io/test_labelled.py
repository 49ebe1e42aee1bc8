"""SPSS, Stata and SAS files, and the options that every format takes or refuses."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from statmine import InputError
from statmine.io import read_table, write_rds

WORDS = {1: "low", 2: "mid", 3: "high"}
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": pd.DataFrame.to_parquet,
    "rds": write_rds,
    "sav": pyreadstat.write_sav,
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
}


@pytest.fixture
def saved(tmp_path):
    def saved(kind, columns, **settings):
        WRITERS[kind](pd.DataFrame(columns), path := str(tmp_path / f"t.{kind}"), **settings)
        return path

    return saved


def test_only_what_the_file_calls_ordinal_is_ordered(saved):
    codes = dict.fromkeys("abc", (3.0, 1.0, 2.0))
    labels = {"variable_value_labels": dict.fromkeys("abc", WORDS)}
    measures = {"a": "ordinal", "b": "nominal", "c": "scale"}
    for path, ordered in [
        (saved("sav", codes, variable_measure=measures, **labels), [True, False, False]),
        (saved("dta", codes, **labels), [False] * 3),
    ]:
        assert read_table(path).dtypes.tolist() == [
            pd.CategoricalDtype(list(WORDS.values()), flag) for flag in ordered
        ]
        pd.testing.assert_frame_equal(read_table(path, labels=False), pd.DataFrame(codes))


@pytest.mark.parametrize("kind", WRITERS)
def test_na_values_apply_to_every_format(saved, kind):
    path = saved(kind, {"x": [1, 2, -9, 4, 5], "w": ["a", "b", "-9", "no", "c"]})
    found = read_table(path, na_values=[-9, "no"])
    assert found.x.mean() == 3
    assert found.w.dropna().tolist() == ["a", "b", "c"]


@pytest.mark.parametrize("code", [-9, "refused"])
def test_na_values_name_a_code_or_its_label(saved, code):
    path = saved("dta", {"q": [1, -9]}, variable_value_labels={"q": WORDS | {-9: "refused"}})
    assert read_table(path, na_values=code).q.cat.categories.tolist() == list(WORDS.values())
    np.testing.assert_array_equal(read_table(path, na_values=code, labels=False).q, [1, np.nan])


def test_na_values_keep_parquets_types(saved):
    columns = {
        "single": np.float32([1.5, -99.9]),
        "long": [2**60 + 1, -9],
        "level": pd.Categorical([1, -9]),
        "day": np.array(["2020-01-01", "9999-12-31"], "M8[us]"),
    }
    found = read_table(saved("parquet", columns), na_values=[-99.9, -9, "9999-12-31"])
    assert found.iloc[1].isna().all()
    assert found.iloc[0].tolist() == [1.5, 2**60 + 1, 1, pd.Timestamp("2020-01-01")]


@pytest.mark.parametrize(
    ("kind", "option"),
    [
        ("csv", {"sheet": 0}),
        ("csv", {"labels": False}),
        ("xlsx", {"sep": ";"}),
        ("xlsx", {"encoding": "cp1252"}),
        ("parquet", {"skip": 0}),
        ("rds", {"decimal": ","}),
        ("sav", {"header": False}),
        ("dta", {"text": "x"}),
        ("xpt", {"dayfirst": True}),
    ],
)
def test_an_option_that_cannot_apply_is_refused(saved, kind, option):
    with pytest.raises(InputError, match=f"`{next(iter(option))}` cannot apply"):
        read_table(saved(kind, {"x": [1.5]}), **option)


@pytest.mark.parametrize(
    ("kind", "form", "number", "expected"),
    [
        ("sav", "TIME8", 108_000.5, pd.Timedelta(hours=30, seconds=0.5)),
        ("sav", "DTIME12", -60, pd.Timedelta(minutes=-1)),
        ("sav", "DATETIME23.2", 13_797_216_000.01, pd.Timestamp("2020-01-01 00:00:00.01")),
        ("sav", "MOYR8", 13_797_216_000, pd.Timestamp("2020-01-01")),
        ("xpt", "TIME8.", 108_000, pd.Timedelta(hours=30)),
        ("xpt", "DDMMYYP10.", 21_915, pd.Timestamp("2020-01-01")),
        ("xpt", "DATETIME22.3", 86_400.5, pd.Timestamp("1960-01-02 00:00:00.5")),
        ("dta", "%tdDD/NN/CCYY", 21_915, pd.Timestamp("2020-01-01")),
        ("dta", "%-td", 2_936_549, np.datetime64("9999-12-31")),
        ("dta", "%tcHH:MM", 108_000_000, pd.Timedelta(hours=30)),
        ("dta", "%tc", 21_915 * 86_400_000, pd.Timestamp("2020-01-01")),
        ("dta", "%tC", 21_915 * 86_400_000 + 27_000, pd.Timestamp("2020-01-01")),
        ("dta", "%tq", 240, 240),
    ],
)
def test_times(saved, kind, form, number, expected):
    found = read_table(saved(kind, {"t": [number, np.nan]}, variable_format={"t": form})).t
    assert found[0] == expected
    assert pd.isna(found[1])


def test_an_spss_date_with_a_missing_code(saved):
    settings = {"variable_format": {"t": "DATE11"}, "missing_ranges": {"t": [99]}}
    found = read_table(saved("sav", {"t": [13_797_216_000, 99]}, **settings)).t
    assert found.tolist() == [pd.Timestamp("2020-01-01"), pd.NaT]


def test_statas_gaps(saved):
    columns = {
        "n": pd.Series([1, np.nan, 3], dtype=object),
        "q": pd.Series([1, "a", 2], dtype=object),
    }
    labels = {"q": WORDS | {"a": "refused"}}
    path = saved("dta", columns, variable_value_labels=labels, missing_user_values={"q": ["a"]})
    expected = {
        "n": [1, np.nan, 3],
        "q": pd.Categorical(["low", None, "mid"], list(WORDS.values())),
    }
    pd.testing.assert_frame_equal(read_table(path), pd.DataFrame(expected))


def test_a_sound_file_is_not_called_damaged(saved, monkeypatch):
    path = saved("sav", {"w": ["é"]})
    with pytest.raises(InputError, match=r"cannot be decoded.*`encoding`"):
        read_table(path, encoding="ascii")
    monkeypatch.setattr(pyreadstat, "read_sav", lambda *_, **__: [][0])
    with pytest.raises(InputError, match=r"the reader failed on it \(IndexError"):
        read_table(path)
