import io
import json
import shlex
import subprocess
import sys

import pandas as pd
import pytest

from r_compat import assert_matches
from statmine.cli import main
from statmine.correlation import hetcor
from statmine.datasets import load
from statmine.tree import Tree


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        assert main(arguments) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


def table(text):
    return pd.read_csv(io.StringIO(text))


def test_hetcor_from_a_european_file_with_text_levels(run):
    data = load("esoph")[["tobgp", "ncases"]].assign(ncases=lambda d: d.ncases / 2)
    data.to_csv("d.csv", sep=";", decimal=",", index=False)
    assert "--order 'tobgp'=" in run("hetcor", "d.csv", status=2)
    order = "TOBGP=" + ",".join(data.tobgp.cat.categories)
    found = table(run("hetcor", "d.csv", "--order", order, "--format", "csv"))
    assert_matches(found.estimate[0], hetcor(data).raw.iloc[0, 1])


def test_tree(run, r):
    code = "capture.output(rpart::rpart(Kyphosis ~ ., rpart::kyphosis))"
    assert "\n".join(r(code)) in run("tree", "kyphosis", "--save", "tree.json")
    assert len(Tree.load("tree.json").frame) == 9
    rows = json.loads(run("tree", "iris", "-f", "species ~ .", "--format", "json"))
    assert [row["node"] for row in rows] == [1, 2, 3, 6, 7]


def test_ssa_continues_the_dates_of_a_file(run):
    load("AirPassengers").to_csv("air.csv")
    options = "--window", "36", "--components", "13", "--forecast", "2", "-o", "out.csv"
    assert run("ssa", "air.csv", *options) == ""
    found = pd.read_csv("out.csv")
    assert found.estimate.round(4).tolist() == [460.6431, 416.8169]
    assert found.time.tolist() == ["1961-01-01", "1961-02-01"]


def test_ssa_forecasts_automatically_without_components(run):
    text = run("ssa", "AirPassengers", "--forecast", "2")
    assert "Season: 12 (from the index)" in text
    assert "conf_low" in text


def test_abundance_keeps_infinity_in_json(run):
    pd.DataFrame({"k": [1, 2, 3, 4, 5, 21, 52], "m": [17, 8, 1, 2, 1, 1, 1]}).to_excel(
        "a.xlsx", index=False
    )
    assert "--frequencies" in run("abundance", "a.xlsx", status=2)
    rows = json.loads(run("abundance", "a.xlsx", "--frequencies", "k,m", "--format", "json"))
    found = {row["model"]: row["diversity"] for row in rows}
    assert found == {"homog": 31, "geom": 41, "yule": 91, "lognorm": 259, "gamma": "Inf"}


def test_describe(run, r):
    found = table(run("describe", "mtcars", "--format", "csv"))
    assert_matches(found["skew"], r("psych::describe(mtcars)$skew"))
    assert "virginica" in run("describe", "iris", "--by", "species")


@pytest.mark.parametrize(
    "arguments",
    [
        "hetcor esoph",
        "tree kyphosis",
        "ssa co2 --components 3",
        "abundance BCI --pool",
        "describe iris",
    ],
)
def test_plots(run, tmp_path, arguments):
    run(*arguments.split(), "--plot", "p.png")
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_csv_cannot_start_a_formula(run):
    load("mtcars").iloc[:, :3].set_axis(["=1+1", "@x", "a;=2"], axis=1).to_csv("d.csv", index=False)
    lines = run("hetcor", "d.csv", "--format", "csv").splitlines()
    assert lines[1].startswith("""\"'=1+1","'@x","Pearson",-0.85""")
    assert '"a;=2"' in lines[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "required: command"),
        ("hetcor nothing.csv", "no such file"),
        ("hetcor d.csv", "Give --decimal"),
        ("hetcor d.csv -o ./d.csv", "would overwrite the data"),
        ("hetcor iris --columns a", "no column 'a'"),
        ("hetcor iris --order Species=a,b", "each level"),
        ("hetcor esoph --plot p.bmp", ".png"),
        ("hetcor esoph -o no/such/folder.csv", "Cannot write"),
        ("tree iris --cp x", "invalid float"),
        ("tree iris -f (", "formula"),
        ("ssa mtcars", "Name the series"),
        ("ssa co2 --forecast 3 --window 24", "needs --components"),
        ("ssa co2 --window 9999", "--window is 9999"),
    ],
)
def test_an_error_is_one_line(run, tmp_path, arguments, message):
    (tmp_path / "d.csv").write_text("a;b\n1.234;1\n")
    lines = run(*arguments.split(), status=2).splitlines()
    (line,) = (line for line in lines if "compiling" not in line)
    assert line.startswith("statmine: error: ")
    assert message in line


def test_as_a_program():
    done = subprocess.run([sys.executable, "-m", "statmine", "tree", "no.csv"], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (2, b"", 1)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    ("shell", "status"),
    [
        ("{} > /dev/full", 2),
        ("{} >&-", 2),
        ("ulimit -f 1; PYTHONUNBUFFERED=1 {} > cut.txt", 2),
        ("set -o pipefail; {} | true", 141),
    ],
)
def test_a_failed_write_to_standard_output_is_no_success(tmp_path, shell, status):
    command = shell.format(shlex.join([sys.executable, "-m", "statmine", "describe", "bfi"]))
    done = subprocess.run(["bash", "-c", command], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == status
    assert done.stderr.count("\n") == done.stderr.count("standard output") == (status == 2)


def test_a_read_only_output_is_refused_before_anything_is_written(run, tmp_path):
    (tmp_path / "kept.csv").touch(0o444)
    assert "read-only" in run("tree", "kyphosis", "--save", "t.json", "-o", "kept.csv", status=2)
    assert [path.name for path in tmp_path.iterdir()] == ["kept.csv"]
