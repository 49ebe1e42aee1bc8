"""One table, saved in many ways."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from statmine import EstimateWarning, InputError
from statmine.io import read_table

CLEAN = """\
date,site,count,temp,ok
2020-01-01,São Brás,3,-1.5,TRUE
2020-01-10,south,1200,2.25,FALSE
2020-01-19,São Brás,45,1234.5,TRUE
2020-01-28,east,7,NA,TRUE
"""
EXPECTED = pd.DataFrame(
    {
        "date": pd.date_range("2020-01-01", periods=4, freq="9D", unit="us"),
        "site": ["São Brás", "south", "São Brás", "east"],
        "count": [3, 1200, 45, 7],
        "temp": [-1.5, 2.25, 1234.5, np.nan],
        "ok": [True, False, True, True],
    }
)
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def dated(pattern):
    text = CLEAN
    for day in EXPECTED.date:
        text = text.replace(f"{day:%Y-%m-%d}", day.strftime(pattern))
    return text


def same(found, expected=EXPECTED):
    pd.testing.assert_frame_equal(found, expected, check_exact=True, check_dtype=False)
    assert [dtype.kind for dtype in found.dtypes] == [dtype.kind for dtype in expected.dtypes]


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options)

    return read


SAME_TABLE = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200").replace("1234", "1.234"),
    "thousands spaces": EUROPEAN.replace("1200", "1\u202f200").replace("1234", "1\xa0234"),
    "thousands commas": CLEAN.replace("1200", '"1,200"').replace("1234.5", '"$1,234.5"'),
    "accounting": CLEAN.replace("-1.5", "(1.5)"),
    "minus sign": CLEAN.replace("-1.5", "−１.5"),
    "windows": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "decomposed accent": CLEAN.replace("ã", "a\u0303", 1),
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",", ", ").replace("south", '"south"'),
    "aligned": "  " + CLEAN.replace("São Brás", '"São Brás"').replace(",", "   "),
    "title": "Survey of sites, 2020\n\n" + CLEAN,
    "title in a cell": "Survey,,,,\n,,,,\n" + CLEAN,
    "details": "# Exported: 2020\nBy:,someone,on,,\n" + CLEAN,
    "groups": "Where,,What,,How\n" + CLEAN,
    "stated separator": "sep=;\n" + EUROPEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty rows": CLEAN.replace("FALSE\n", "FALSE\n\n  \n,,,,\n") + ",,,,\n\n",
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "row numbers": f'"",{HEADER}\n'
    + "".join(f'"{i}",{x}\n' for i, x in enumerate(BODY.splitlines(), 1)),
    "unnamed row numbers": f"{HEADER}\n"
    + "".join(f"{i},{x}\n" for i, x in enumerate(BODY.splitlines(), 1)),
    **{f"missing {word}": CLEAN.replace("NA", word) for word in ["", "n/a", ".", "NaN", "#DIV/0!"]},
    **{
        p: dated(p)
        for p in ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", '"%B %d, %Y"']
    },
}


@pytest.mark.parametrize("variant", SAME_TABLE)
def test_as_people_save_it(read, variant):
    same(read(SAME_TABLE[variant]))


@pytest.mark.parametrize(
    ("text", "note"),
    [(CLEAN + "Total,,1255,1235.25,\n", "totals"), (f"{HEADER}\n,,n,°C,\n{BODY}", "units")],
)
def test_rows_that_are_not_data_are_skipped_aloud(read, text, note):
    with pytest.warns(EstimateWarning, match=note):
        same(read(text))


LARGE = ["clean", "tabs", "decimal commas", "thousands commas", "windows", "title", "empty rows"]


@pytest.mark.parametrize("variant", [*LARGE, "missing n/a"])
def test_a_large_file_reads_as_a_small_one(read, variant):
    content = SAME_TABLE[variant]
    content = content.encode() if isinstance(content, str) else content
    start = content.index(b"2020-01-01")
    found = read(content[:start] + content[start:] * 8000)
    same(found, pd.concat([EXPECTED] * 8000, ignore_index=True))


@pytest.mark.parametrize(
    ("line", "ending", "message"),
    [
        ('1.5,"a,b",NA', "2.5,c", "cut short"),
        ("1.5,abcdef,2\n2.5,a,3\n3.5,a,4", "oops,c,3", "'oops'"),
        ('1.5,"2,25",2', "", "mixes decimal marks"),
        ("1;abcdefgh;2", "1,234;c;3", "could be"),
    ],
)
def test_a_fault_at_the_end_of_a_large_file(read, line, ending, message):
    header = "x;w;n\n" if ";" in line else "x,w,n\n"
    with pytest.raises(InputError, match=message):
        read(header + f"{line}\n" * 100_000 + ending)


@pytest.mark.parametrize(("last", "kind"), [("7,9", "if"), ("7.25,9", "ff"), ("NA,9", "ff")])
def test_a_column_has_one_type_however_far_down_it_changes(read, last, kind):
    table = read("a,b\n" + "1,2.5\n" * 600_000 + last)
    assert "".join(dtype.kind for dtype in table.dtypes) == kind
    assert table.b.sum() == 2.5 * 600_000 + 9


def test_a_slip_far_down_is_named_without_a_stray_warning(read):
    with pytest.raises(InputError, match="'oops'"):
        read("a,b\n" + "100,2.5\n200,3\n300,4\n" * 200_000 + "oops,9")


def test_a_table_can_be_changed(read):
    for table in (read(CLEAN), read("a,b\n" + "1.5,2\n" * 200_000)):
        table.iloc[0] = table.iloc[1]
        assert table.iloc[0].equals(table.iloc[1])


@pytest.mark.parametrize(("module", "suffix"), [(gzip, "gz"), (bz2, "bz2"), (lzma, "XZ")])
def test_compressed(read, module, suffix):
    packed = module.compress(CLEAN.encode())
    same(read(packed, f"t.csv.{suffix}"))
    with pytest.raises(InputError, match="cut short"):
        read(packed[:-20], f"t.csv.{suffix}")


def test_a_zip_of_one_table_in_any_format(tmp_path):
    for name, content in [("data/t.csv", CLEAN), ("t.parquet", EXPECTED.to_parquet())]:
        with zipfile.ZipFile(path := tmp_path / "t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(name, content)
            archive.writestr("__MACOSX/._t.csv", "a Mac's own notes")
        same(read_table(path))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("u.csv", CLEAN)
    with pytest.raises(InputError, match=r"'t\.parquet' and 'u\.csv', and not one table"):
        read_table(path)


def test_the_limit_of_size_holds_for_what_is_unpacked(read, monkeypatch):
    monkeypatch.setattr("statmine.io._read.MOST_GIGABYTES", 1e-6)
    with pytest.raises(InputError, match="Read it in parts"):
        read(gzip.compress(b"1,1\n" * 1000), "t.csv.gz")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1.5\n2\n", {"V1": [1.5, 2]}),
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ("name\nSão Paulo\nNew York\n", {"name": ["São Paulo", "New York"]}),
        ("sea level\n1.5\n2\n", {"sea level": [1.5, 2]}),
        ("5,3\n1,2\n", {"V1": [5, 1], "V2": [3, 2]}),
        ("land,2019,2020\nPT,1,2\n", {"land": ["PT"], "2019": [1], "2020": [2]}),
        ("a,a,,a\n1,2,3,4\n", {"a": [1], "a.1": [2], "V3": [3], "a.2": [4]}),
        ("a,b\nNone,F\nmild,F\n", {"a": ["None", "mild"], "b": ["F", "F"]}),
        ("a,b\nNA,NA\n1,2\n3,4\n", {"a": [np.nan, 1, 3], "b": [np.nan, 2, 4]}),
        ("cyl\n" + "4\n6\n8\n" * 3 + "rotary\n", {"cyl": ["4", "6", "8"] * 3 + ["rotary"]}),
        ("# of cases,x\n1,2\n", {"# of cases": [1], "x": [2]}),
        ("what,n\nage,1\n# of visits,2\n", {"what": ["age", "# of visits"], "n": [1, 2]}),
        ("g,n\nAA,1\nAA,2\nAa,3\n", {"g": ["AA", "AA", "Aa"], "n": [1, 2, 3]}),
        ("g,n\na,1\nb,2\ntotal,9\n", {"g": ["a", "b", "total"], "n": [1, 2, 9]}),
        ("a,b\n1.234,1\n2.500,2\n", {"a": [1.234, 2.5], "b": [1, 2]}),
        ('a,b\n"x\ny",烂郊键缔\n', {"a": ["x\ny"], "b": ["烂郊键缔"]}),
        ("id,n\n12345678901234567890123,1\n", {"id": ["12345678901234567890123"], "n": [1]}),
        ("n,m\n9007199254740993,1\n,2\n", {"n": pd.array([2**53 + 1, None]), "m": [1, 2]}),
    ],
)
def test_small_tables(read, text, expected):
    same(read(text), pd.DataFrame(expected))


def test_day_numbers_are_pointed_out(read):
    with pytest.warns(EstimateWarning, match="'birth_date' seems to hold dates"):
        assert read("birth_date,x\n43831,1\n").birth_date[0] == 43831


def test_a_header_alone(read):
    assert read("a,b\n").shape == (0, 2)


def test_row_names_and_time_zones(read):
    found = read('"","t"\n"a",2020-03-01T00:00+01:00\n"b",2020-06-01T00:00+02:00\n')
    assert found.t["b"] == pd.Timestamp("2020-05-31 22:00", tz="UTC")


@pytest.mark.parametrize(
    ("text", "message", "option", "value"),
    [
        ("a;b\n1.234;1\n", "could be 1.234 or 1234", {"decimal": ","}, 1234),
        ('a,b\n"1,234",1\n', "could be 1.234 or 1234", {"decimal": ","}, 1.234),
        ("a,b\n01/02/2024,1\n", "day or month", {"dayfirst": True}, pd.Timestamp("2024-02-01")),
        ("a,b\n<5,1\n7,1\n8,1\n9,1\n", "numbers, and '<5'", {"text": "a"}, "<5"),
        ("a,b\nNorth,1\nnorth,1\nnorth,1\n", "both 'north' and 'North'", {"text": "a"}, "North"),
        ("north,3\nsouth,4\n", "names or data", {"header": False}, "north"),
        (
            "a,b\nМосква Казань,1\nСамара Пермь,2\n".encode("cp1251"),
            "`encoding`",
            {"encoding": "cp1251"},
            "Москва Казань",
        ),
    ],
)
def test_what_is_ambiguous_is_reported_and_an_option_settles_it(read, text, message, option, value):
    with pytest.raises(InputError, match=message):
        read(text)
    assert read(text, **option).iloc[0, 0] == value


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (CLEAN[:-12], "t.csv", "cut short"),
        ('a,b\n1,"x"\n2,"y', "t.csv", "inside a quotation"),
        ("a;b\n1,5;1\n2.25;2\n", "t.csv", "mixes decimal marks"),
        ("a;b\n1,5;2.25\n", "t.csv", "mixes decimal marks"),
        ("a,b\n13/01/2024,1\n01/14/2024,2\n", "t.csv", "does not start with the day"),
        ("a,b\n2024-02-30,1\n", "t.csv", "no date"),
        ("", "t.csv", "empty"),
        ("\n,,\n", "t.csv", "no table"),
        (b"PK\x03\x04", "t.csv", "Excel workbook"),
        (bytes(200), "t.csv", "binary"),
        *(
            (CLEAN, f"t.{kind}", "damaged")
            for kind in ["xlsx", "parquet", "sav", "dta", "sas7bdat", "rds"]
        ),
    ],
)
def test_bad_files_are_named(read, content, name, message):
    with pytest.raises(InputError, match=f"{name}'.*{message}"):
        read(content, name)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_table(tmp_path / "nothing.csv")


def test_slips_far_down_a_long_file_are_found(read):
    numbers = "x,y\n" + "1.5,2\n" * 1000 + "2.5,3\n3.5,4\n"
    assert read(numbers + " 4.5 ,2.5\n").iloc[-1].tolist() == [4.5, 2.5]
    assert read(numbers + "-99,2\n", na_values=-99).x.isna().sum() == 1
    with pytest.raises(InputError, match="'1O'"):
        read(numbers + "1O,2\n")


@given(st.lists(st.floats(allow_nan=False), min_size=1), st.sampled_from([",.", ";,", "\t."]))
def test_doubles_are_read_exactly(tmp_path_factory, values, marks):
    path = tmp_path_factory.mktemp("doubles") / "t.txt"
    frame = pd.DataFrame({"x": values, "half": 0.5})
    frame.to_csv(path, sep=marks[0], decimal=marks[1], index=False)
    assert read_table(path).x.tolist() == values


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the survey"])
    sheet = book.create_sheet("data")
    for row in [["Survey"], [], [None, *EXPECTED.columns]]:
        sheet.append(row)
    for row in EXPECTED.astype(object).where(EXPECTED.notna(), "#N/A").itertuples(index=False):
        sheet.append([None, *row])
    sheet["D5"] = "1200"
    book.save(path := tmp_path / "T.XLSX")
    same(read_table(path))
    assert list(read_table(path, sheet=0)) == ["Notes on the survey"]
    with pytest.raises(InputError, match="no sheet 'Data', only 'Sheet' and 'data'"):
        read_table(path, sheet="Data")


def test_parquet(tmp_path):
    EXPECTED.to_parquet(tmp_path / "t.parquet")
    same(read_table(tmp_path / "t.parquet"))
