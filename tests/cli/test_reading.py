"""The options of `read_table` on the command line."""

import io

import pandas as pd
import pyreadstat
import pytest

from statmine.cli import main


@pytest.fixture
def mean(capsys):
    def mean(*arguments):
        assert main(["describe", *map(str, arguments), "--format", "csv"]) == 0
        return pd.read_csv(io.StringIO(capsys.readouterr().out))["mean"][0]

    return mean


def test_a_sheet_by_its_position_unless_one_has_that_name(mean, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        for name, value in [("a", 10), ("b", 20), ("0", 30)]:
            pd.DataFrame({"x": [value]}).to_excel(book, sheet_name=name, index=False)
    assert [mean(path, "--sheet", sheet) for sheet in ("1", "0", "a")] == [20, 30, 10]


def test_codes_and_rows(mean, tmp_path):
    labels = {"q": {1: "no", 5: "yes"}}
    path = tmp_path / "t.dta"
    pyreadstat.write_dta(pd.DataFrame({"q": [1, 5]}), str(path), variable_value_labels=labels)
    assert mean(path, "--no-labels") == 3
    (path := tmp_path / "t.csv").write_text("n,g\n1,a\n2,b\n3,Total\n")
    assert [mean(path, "--drop-rows", rows) for rows in ("", "-1", "0,-1")] == [2, 1.5, 2]


def test_a_bundled_data_set_takes_no_reading_option(capsys):
    assert main(["describe", "iris", "--na-values", "5"]) == 2
    assert "--na-values cannot apply" in capsys.readouterr().err


def test_labels_are_answered_with_the_commands_own_option(capsys, tmp_path):
    path, labels = str(tmp_path / "t.dta"), {"q": {1: "no", 5: "yes"}}
    pyreadstat.write_dta(pd.DataFrame({"q": [1, 5]}), path, variable_value_labels=labels)
    main(["describe", path])
    assert "give --no-labels" in capsys.readouterr().err
