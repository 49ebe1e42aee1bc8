"""What the file types is not guessed again, and a guess changes no value and drops no row."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from statmine import EstimateWarning, InputError
from statmine.io import read_table

NAN, T = np.nan, pd.Timestamp


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "t.csv").write_bytes(content.encode())
        return read_table(tmp_path / "t.csv", **options)

    return read


@pytest.fixture
def book(tmp_path):
    def book(*rows, **options):
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(tmp_path / "t.xlsx")
        return read_table(tmp_path / "t.xlsx", **options)

    return book


def table(cells):
    return "x\tn\n" + "".join(f"{cell}\t0.5\n" for cell in cells)


def plain(values):
    return [None if pd.isna(value) else value for value in values]


@pytest.mark.parametrize(
    "cells",
    [
        ["Ca", "Na", "K"],
        ["Na", "Na"],
        ["Nan", "null", "None", "-"],
        ["none", "5", "10"],
        ["None", "5", "10"],
        ["10²", "10³"],
        ["10²", "5", "7", "9"],
        ["½", "1"],
        ["2-"],
        ["1", "2-", "3", "4", "2+"],
        ["(1)", "(2)"],
        ["2008-09"],
        ["2008-09", "2009-10", "2010-11", "2011-12", "2012-13"],
        ["2008-09", "2009-10", "2010-11", "all"],
        ["01234", "98765"],
        ["98765"] * 100 + ["01234"],
        ["0x1F", "0x20"],
        ["12E345", "13E400"],
        ["Marketing 2020", "Decline 2021"],
        ["<18", "18-64", ">64"],
        ["0", "1", "2", ">2"] * 3,
        ['5" disk', 'a "b" c'],
    ],
    ids=lambda cells: " ".join(cells[-3:]),
)
def test_text_stays_text(read, cells):
    assert read(table(cells)).x.tolist() == cells


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["7%", "14.1 %", "NA"], [0.07, 0.141, None]),
        (["$10", "$1,200.50", "3"], [10, 1200.5, 3]),
        (["12.5-", "3"], [-12.5, 3]),
        (["0.00000000000000000123", "1"], [1.23e-18, 1]),
        (["NaN", "NA"], [None, None]),
        (["15/03/70", "15/03/68"], [T("1970-03-15"), T("2068-03-15")]),
        (["15-Mar-70"], [T("1970-03-15")]),
        (["2008-09", "2008-10"], [T("2008-09-01"), T("2008-10-01")]),
        (
            ["9999-12-31", "0001-01-01"],
            [
                datetime.datetime.max.replace(hour=0, minute=0, second=0, microsecond=0),
                datetime.datetime.min,
            ],
        ),
        (["31/12/9999", "n/a"], [datetime.datetime(9999, 12, 31), None]),
        (
            ["1/13/2020 12:05 am", "1/13/2020 1:05 PM"],
            [T("2020-01-13 00:05"), T("2020-01-13 13:05")],
        ),
        (["2020-01-01 00:00:00.123456789"], [T("2020-01-01 00:00:00.123456789")]),
        (["Sept 3, 2020", "Jan 2021"], [T("2020-09-03"), T("2021-01-01")]),
        (["2020-01-01 10:00 UTC", "2020-01-01T12:00+0200"], [T("2020-01-01 10:00Z")] * 2),
    ],
)
def test_values(read, cells, expected):
    assert plain(read(table(cells)).x) == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["12%", "15", "14%"], "percent sign: '12%' and '15'"),
        (["$10", "€10"], "currencies"),
        (["$10", "R$10"], "currencies"),
        (["-1.5", "(0.25)"], "brackets and minus signs"),
        (["(0.12)", "(0.25)"], "all in brackets"),
        (["<0.5", "1.25", "2.5"] * 10, "'<0.5'.*`na_values`"),
        (["<1", "1", "2", "3"] * 10, "'<1'"),
        (["<0.5", "<0.1", "<0.2", ">90", "n.d.", "1.5"], "'<0.5'"),
        (["BDL", "BDL", "1.5", "2.5", "3.5"], "'BDL'"),
        (["none", "5", "10", "20"], "'none'"),
        (["2020-01-01 10:00Z", "2020-01-01 10:00"], "with and without a time zone"),
    ],
)
def test_two_readings_are_refused_and_text_settles_it(read, cells, message):
    with pytest.raises(InputError, match=f"{message}.*`text`"):
        read(table(cells))
    assert read(table(cells), text="x").x.tolist() == cells


def test_namibia(read, book):
    text = "code,n\nNA,NA\nZA,2\n,3\n"
    assert plain(read(text).code) == [None, "ZA", None]
    for kept in (
        read(text, keep_default_na=False),
        book(["code", "n"], ["NA", "NA"], ["ZA", 2], [None, 3], keep_default_na=False),
    ):
        assert (plain(kept.code), plain(kept.n)) == (["NA", "ZA", None], [None, 2, 3])


def test_quotes_mark_text_unless_numbers_have_them_too(read):
    found = read('"a","b","n"\n' + "NA,NA,1\n" * 300 + '"12","NA",2\n"13"," ",3\n')
    assert found[-2:].to_dict("list") == {"a": ["12", "13"], "b": ["NA", " "], "n": [2, 3]}
    assert read('"a","n"\n"x","1"\n"y","2"\n').n.tolist() == [1, 2]
    assert read('"a","n"\n"",1\n').a.tolist() == [""]
    assert read('"day","n"\n"2020-01-01",1\n').day[0] == T("2020-01-01")


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("g,a,b\nA,5,1\nB,7,2\nALL,12,3\n", 3),
        ("g,a,b\nA,5,1\nB,7,2\nTotal,40,50\n", 3),
        ('"g","a"\n"A",5\n"B",7\n"Total",12\n', 3),
        ("g,a,b\nA,low,low\nB,1,2\nC,3,4\n", 3),
        (",a,b\nA,low,low\nB,1,2\nC,3,4\n", 3),
        ("g,a\nx,1\n# of visits,\n", 2),
        ("1,,\n,2,\n3,4,5\n6,7,8\n", 4),
        (",,1.5\n,,2.5\n9,4,5\n6,7,8\n", 4),
        ("1,,,\n2,,,\n1,2,3,4\n5,6,7,8\n", 4),
        ("sex,x\nm,-\nf,1\nf,2\n", 3),
        ("NA,NA\n3,2\n", 2),
        ("a,b\n1,2\n,\n3,4\n,\n", 3),
    ],
)
def test_rows_of_data_are_kept(read, text, rows):
    assert len(read(text)) == rows


@pytest.mark.parametrize(
    ("text", "message", "options", "rows"),
    [
        ("g,a,b\nA,<0.1,<0.5\nB,1,2\nC,3,4\n", "and '<0", {"text": ["a", "b"]}, 3),
        ("a,b\nn.d.,n.d.\n1,2\n3,4\n5,6\n", "`drop_rows`", {"drop_rows": 0}, 3),
        ("g,a,b\nA,5,1\nB,7,2\nTotal,12,9\n", "may be totals", {"drop_rows": []}, 3),
        ("g,a,b\nA,5,1\nB,7,2\nTotal,12,9\n", "may be totals", {"drop_rows": -1}, 2),
        ("A,1,2\nB,3,4\n", "names or data", {"header": False}, 2),
        ("A,1950,1990\nB,1960,2001\n", "names or data", {"header": False}, 2),
        ("A,,\nB,,\nC,5,2\nD,3,4\n", "names or data", {"header": False}, 4),
        ("x\na;1\nb;2\n", "one column", {"sep": "\t"}, 2),
        ("name\nSmith, John\nDoe, Jane\n", "one column", {"sep": "\t"}, 2),
        ("a b c\nd e f\ng h i\n", "one column", {"sep": " "}, 2),
        ("a;b,c\nd;e,f\n", "could be ';' or ','", {"sep": ","}, 1),
    ],
)
def test_a_row_that_could_be_data_is_asked_about(read, text, message, options, rows):
    with pytest.raises(InputError, match=message):
        read(text)
    assert len(read(text, **options)) == rows


def test_units_and_totals_can_be_kept(read):
    text = "g,a\n,mg/l\nA,5\nB,7\nTotal,12\n"
    with pytest.warns(EstimateWarning, match="units|totals"):
        assert read(text).a.tolist() == [5, 7]
    assert read(text, drop_rows=0).a.tolist() == [5, 7, 12]
    with pytest.raises(InputError, match="has 4, but there are 4 rows"):
        read(text, drop_rows=4)


def test_a_stray_quote_swallows_no_rows(read):
    with pytest.raises(InputError, match="quote is not closed"):
        read('n,size\n1,"5 inch\n2,6 inch\n3,"7 inch\n4,8 inch\n')


def test_gaps_in_one_column_are_missing_values(read, book):
    expected = [None, 1.5, None, None, 2.5]
    assert plain(read("x\n\n1.5\n\n \n2.5\n\n").x) == expected
    assert plain(read('x\r\n""\r\n1.5\r\n""\r\n""\r\n2.5\r\n""\r\n').x) == [*expected, None]
    assert plain(book(["x"], *([value] for value in expected)).x) == expected


@pytest.mark.parametrize(
    "text", ["Title\n\nx\n1\n2\n", "sep=,\nx\n1\n2\n", "x\r\r\n1\r\r\n2\r\r\n", "```\nx\n1\n2\n```"]
)
def test_one_untidy_column(read, text):
    assert read(text).to_dict("list") == {"x": [1, 2]}


def test_a_workbooks_cells_keep_their_types(book):
    found = book(
        ["x", "comma", "zip", "id", "mixed", "span", "ok"],
        [1.234, "1,5", "01234", "17", 1.234, datetime.timedelta(hours=30), True],
        ["NA", "2,5", 98765, "18", "2,5", datetime.time(1, 30), None],
        [2.345, "3,5", "12345", "19", 1000, None, False],
    )
    assert {name: plain(column) for name, column in found.items()} == {
        "x": [1.234, None, 2.345],
        "comma": ["1,5", "2,5", "3,5"],
        "zip": ["01234", "98765", "12345"],
        "id": ["17", "18", "19"],
        "mixed": [1.234, 2.5, 1000],
        "span": [pd.Timedelta(hours=30), pd.Timedelta(minutes=90), None],
        "ok": [True, None, False],
    }


def test_numbers_that_a_workbook_could_not_store_are_read(book):
    assert book(["n", "x"], [1, "1,5"], [2, "2,25"]).x.tolist() == [1.5, 2.25]
    assert book(["n", "x"], ["1", "a"], ["2", "b"]).n.tolist() == [1, 2]
    assert book(["n", "x"], [0.5, "1,5"], [2, "2,25"], decimal=",").x.tolist() == [1.5, 2.25]


@pytest.mark.parametrize("repeats", [1, 40_000])
def test_size_changes_nothing(read, repeats):
    text = "x,n\n" + "0.00000000000000000123,-9.0\n0.1234567890123456789,2\n" * repeats
    found = read(text, na_values=-9)
    assert set(found.x) == {1.23e-18, 0.1234567890123456789}
    assert found.n.isna().sum() == repeats


def test_line_breaks_in_quotes_anywhere_in_a_long_file(read, monkeypatch):
    monkeypatch.setattr("statmine.io._delimited._BLOCK", 7)
    frame = pd.DataFrame({"x": ['a\n"b"\r\nc', "d", "e\nf"] * 20, "n": range(60)})
    pd.testing.assert_frame_equal(read(frame.to_csv(index=False)), frame, check_dtype=False)


def test_a_wide_table(read):
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(5, 7000))).add_prefix("x")
    pd.testing.assert_frame_equal(read(frame.to_csv(index=False)), frame, check_exact=True)


# Any text but what no reader could tell from a value, since pandas does not put that in quotes.
WORDS = [
    *("Na", "K", "none", "null", "ALL", "Total", "kg", "-", "?", "007", "2-", "10²", "2008-09"),
    *("<0.5", "a,b", "a;b", "a b", "a|b", "a\tb", 'say "a"', '"', "a\nb", "# a", "é", "a\\", "x 1"),
]
QUOTED_WORDS = [*WORDS, "NA", "N/A", "", " a ", "12", "1.5", "1,5", "TRUE", "12%", "$3", "NaN"]


def random_frame(seed, words):
    rng = np.random.default_rng(seed)
    n = rng.choice([1, 2, 3, 5, 30, 300])
    makers = [
        lambda: rng.normal(size=n) * 10.0 ** rng.integers(-30, 30),
        lambda: (rng.normal(size=n) * 50).round(rng.integers(1, 5)),
        lambda: rng.choice([np.inf, -np.inf, 0.5], n),
        lambda: rng.integers(-5, 10 ** rng.integers(1, 9), n),
        lambda: pd.array(rng.random(n) < 0.5),
        lambda: pd.to_datetime(rng.integers(-20_000, 40_000, n), unit="D"),
        lambda: rng.choice(rng.choice(words, 3), n),
        lambda: rng.choice(words, n),
    ]
    names = rng.permutation(["a", "b c", "d,e", "f;g", "é", 'h"i', "n"])[: rng.integers(1, 6)]
    frame = pd.DataFrame({str(name): makers[rng.integers(8)]() for name in names})
    return frame.mask(rng.random(frame.shape) < rng.choice([0, 0.1, 0.6]))


def values_of(frame):
    return {name: plain(column) for name, column in frame.items()}


def share_read(cases):
    """Asserts that each file reads as its frame or is refused."""
    count = 0
    for path, expected in cases:
        try:
            found = read_table(path)
        except InputError as refusal:
            if refusal.__cause__:  # a crash, and no refusal
                raise
        else:
            assert values_of(found) == values_of(expected), path.read_text()[:300]
            count += 1
    return count / len(cases)


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("marks", [",.", ";,", "\t."])
def test_what_pandas_writes_reads_back_or_is_refused(tmp_path, marks, index):
    cases = []
    for seed in range(40):
        frame = random_frame(seed, WORDS)
        if not index and frame.shape[1] > 1:  # such a row is what a spreadsheet's spacer looks like
            frame = frame.dropna(how="all")
        elif not index and frame.isna().all(axis=None):  # nothing shows that "b c" is one name
            continue
        frame.to_csv(path := tmp_path / f"{seed}.csv", sep=marks[0], decimal=marks[1], index=index)
        cases.append((path, frame))
    assert share_read(cases) > 0.9


@pytest.mark.live_r
@pytest.mark.parametrize("rows", [True, False])
@pytest.mark.parametrize("writer", ["write.csv", "write.csv2"])
def test_what_r_writes_reads_back_or_is_refused(r_session, tmp_path, writer, rows):
    cases = []
    for seed in range(150):
        frame, path = random_frame(seed, QUOTED_WORDS), tmp_path / f"{seed}.csv"
        if frame.select_dtypes(exclude=["object", "string"]).empty:
            frame["n"] = 1  # with nothing out of quotes, "12" could be a quoted number
        for name in frame.select_dtypes(float):  # R writes 15 digits
            frame[name] = [float(f"{x:.6g}") for x in frame[name]]
        r_session(f"{writer}(d, f, row.names = rows)", d=frame, f=path, rows=rows)
        cases.append((path, frame))
    assert share_read(cases) > 0.9
