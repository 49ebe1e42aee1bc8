import io

import pandas as pd
import pyreadstat
import pytest

from r_compat import assert_matches
from statmine.cli import main
from statmine.datasets import load
from statmine.factor import fa

ITEMS = load("bfi").iloc[:400, :10].astype(float)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert main(["fa", *line.split()]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


def test_a_weighted_spss_file_with_wording(run, tmp_path):
    data = ITEMS.assign(w=1 + ITEMS.index.to_numpy(int) % 3, id=range(400))
    pyreadstat.write_sav(data, "d.sav", column_labels={"A1": "Am indifferent"})
    line = "d.sav --columns a1:C5 --sampling-weights w -n 2"
    assert "Am indifferent" in run(f"{line} --plot d.png --diagram")
    assert (tmp_path / "d.png").stat().st_size
    table = pd.read_csv(io.StringIO(run(f"{line} --format csv")), index_col=0)
    assert_matches(table.iloc[:, :2], fa(ITEMS, 2, sampling_weights=data.w).loadings)
    assert "conf_low" in run(f"{line} --n-iter 5 --format csv")


def test_parallel_analysis_chooses_for_a_matrix(run):
    load("mtcars").corr().to_csv("r.csv")
    text = run("r.csv --n-obs 32")
    assert "number of factors = 2" in text
    assert "that 2 factor(s) suffice" in text
    assert "--n-obs" in run("r.csv", status=2)


def test_refusals(run):
    assert "Swap them" in run("bfi --columns A5:A1", status=2)
    assert "--plot" in run("bfi --columns A1:A5 --diagram", status=2)
