"""The checker, the report and the written port, on recorded runs of R."""

import ast
import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import statmine.correlation
from r_compat import Tolerance, assert_matches
from r_compat._map import Call, Entry, Field, covered, entries, families
from r_compat._port.judge import judge
from r_compat._port.report import checked, report_of
from r_compat._port.script import read_script
from r_compat._port.write import check_folder, write_port
from statmine import InputError
from statmine.correlation import hetcor, polychor
from statmine.datasets import load
from statmine.tree import rpart

PAIR = "polycor::polychor(mtcars$cyl, mtcars$gear, ML = TRUE, std.err = TRUE)"
TREE = """
set.seed(1)
fit <- rpart::rpart(Kyphosis ~ ., rpart::kyphosis, minbucket = 3, maxdepth = 2)
predict(fit, type = "vector")
"""


@pytest.mark.parametrize(
    ("script", "module", "name", "spoil"),
    [
        (PAIR, "correlation", "polychor", lambda fit: replace(fit, rho=fit.rho + 0.02)),
        (PAIR, "correlation", "polychor", lambda fit: replace(fit, std_error=1.1 * fit.std_error)),
        (PAIR, "correlation", "polychor", lambda fit: 1 / 0),
        (TREE, "tree", "rpart", lambda fit: fit.prune(0.5)),
    ],
    ids=["estimate", "standard error", "crash", "tree"],
)
def test_a_wrong_statmine_function_differs(watched, monkeypatch, script, module, name, spoil):
    run = watched(script)
    assert {row.status for row in report_of("test.R", run, checked(run)).calls} == {"agrees"}
    right = getattr(getattr(statmine, module), name)
    monkeypatch.setattr(getattr(statmine, module), name, lambda *a, **k: spoil(right(*a, **k)))
    assert {row.status for row in report_of("test.R", run, checked(run)).calls} == {"differs"}


@pytest.mark.parametrize(
    "wrong",
    [
        lambda entry: replace(
            entry, args=dict(entry.args) | {"minbucket": "minsplit", "maxdepth": "maxcompete"}
        ),
        lambda entry: replace(entry, fields=[Field("frame$dev", ".frame['n']", labels=False)]),
        lambda entry: replace(entry, fields=[Field("frame$dev", ".deviance")]),
        lambda entry: replace(entry, python="tree.rpart({formula}, {data}, xval=5)"),
    ],
    ids=["arguments", "field", "absent field", "default"],
)
def test_a_wrong_row_of_the_map_differs(ported, monkeypatch, wrong):
    right, *others = families()["trees"]
    monkeypatch.setitem(families(), "trees", [wrong(right), *others])
    assert ported(TREE)[0].status == "differs"


def test_what_cannot_be_ported_is_named_with_a_way_on(ported):
    argument, dependent, outside, generator = ported(
        """
        set.seed(1)
        fit <- rpart::rpart(mpg ~ wt, mtcars, na.action = na.exclude)
        predict(fit)
        n <- survival::survdiff(survival::Surv(time, status) ~ sex, survival::lung)$n
        RNGkind("Wichmann-Hill"); set.seed(1)
        fit <- rpart::rpart(mpg ~ wt, mtcars); RNGkind("default")
        """
    )
    assert [argument.status, dependent.status, outside.status] == ["not_covered"] * 3
    assert "`na.action = na.exclude`" in argument.note
    assert "line 2" in dependent.note
    assert "lifelines" in outside.note
    assert "RSession" in outside.note
    assert generator.status == "agrees"
    assert "xerror, xstd, which depends on random draws" in generator.note


def test_a_written_port_passes_with_no_r_and_keeps_text_as_text(watched, tmp_path):
    run = watched(
        r"""
        d <- data.frame(y = mtcars$mpg, x = mtcars$wt)
        names(d)[2] <- "a'''\"\"\"{data}**)"
        set.seed(1); u <- rlogis(5)
        class <- rpart::rpart(y ~ ., d, # a comment
          minsplit = 5)
        `import os` <- predict(class, d[1:3, ])
        rpart::printcp(class)
        write.csv(d, file <- "my 'data'.csv", row.names = FALSE)
        tree <- read.csv(file); unlink(file)
        """
    )
    script, folder = tmp_path / "my analysis.R", tmp_path / "port"
    write_port(folder, script, checked(run))
    source = (folder / "my_analysis_port.py").read_text()
    assert "class_2 = tree.rpart('y ~ .', d, minsplit=5, seed=random_stream(" in source
    assert all(
        isinstance(node, ast.Assign | ast.Expr | ast.ImportFrom) for node in ast.parse(source).body
    )

    def outcome():
        no_r = {"STATMINE_R_PREFIX": str(tmp_path / "none"), "PYTHONPATH": str(Path.cwd())}
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", str(folder)]
        return subprocess.run(
            command, env=os.environ | no_r, cwd=tmp_path, capture_output=True, text=True
        ).stdout

    (folder / "broken_port.py").write_text(source.replace("minsplit=5", "minsplit=9"))
    tests = (folder / "test_my_analysis_port.py").read_text()
    (folder / "test_broken.py").write_text(tests.replace("my_analysis_port", "broken_port"))
    said = outcome()
    assert "FAILED port/test_broken.py" in said
    assert "test_my_analysis_port.py" not in said
    with pytest.raises(InputError, match="--overwrite"):
        check_folder(folder, script, overwrite=False)


def test_the_report_as_text_json_and_html(watched):
    run = watched(
        "for (i in 1:7) polycor::polychor(mtcars$cyl, ifelse(mtcars$hp < 99, '<a>', '<b>'))"
    )
    run = replace(run, error="line 2: oh")
    report = report_of("test.R", run, checked(run))
    (call,) = json.loads(report.to_json())["calls"]
    assert call.keys() >= {
        "line",
        "r",
        "function",
        "python",
        "status",
        "largest_difference",
        "note",
    }
    assert (call["times"], call["checked"], call["function"]) == (7, 3, "polycor::polychor")
    assert "Checked 3 of 7 calls." in " ".join(repr(report).split())
    assert repr(report).endswith("R stopped at line 2: oh")
    assert "&lt;a&gt;" in report._repr_html_()
    assert "<a>" not in report._repr_html_()


def test_a_document_keeps_its_line_numbers(tmp_path):
    lines = ["Mean `r mean(x)`.", "```{r a}", "x <- 1", "```", "```{r, eval=FALSE}", "no", "```"]
    lines += [
        "```{python}",
        "no",
        "```",
        "```r",
        "no",
        "```",
        "```{r}",
        "#| error: true",
        "y",
        "```",
    ]
    (path := tmp_path / "a.Rmd").write_text("\n".join(lines))
    code, forgiving = read_script(path)
    assert {i: line for i, line in enumerate(code, 1) if line} == {
        1: "invisible(mean(x))",
        3: "x <- 1",
        15: "#| error: true",
        16: "y",
    }
    assert forgiving == [15, 16]


def test_whole_results_are_compared_with_whole_objects(r):
    kyphosis, bfi = load("kyphosis"), load("bfi").iloc[:200]
    theirs = r(
        """set.seed(1); fit <- rpart::rpart(Kyphosis ~ ., d)
        fit$functions <- NULL; fit""",
        d=kyphosis,
    )
    assert_matches(rpart("Kyphosis ~ .", kyphosis, seed=1), theirs)
    with pytest.raises(AssertionError, match="xerror"):
        assert_matches(rpart("Kyphosis ~ .", kyphosis, seed=2), theirs)
    with pytest.raises(AssertionError, match="no R object like this"):
        assert_matches(polychor(bfi.A1, bfi.A2), theirs)

    rho = r("polycor::polychor(x, y)", x=bfi.A1, y=bfi.A2)
    assert_matches(polychor(bfi.A1, bfi.A2), rho)
    with pytest.raises(AssertionError, match="rho"):
        assert_matches(polychor(bfi.A1, bfi.A2), rho, Tolerance(atol=1e-14))
    columns = bfi[["A1", "A2", "age"]]
    assert_matches(hetcor(columns), r("polycor::hetcor(d)", d=columns))


def test_signs_orders_and_cluster_numbers_are_free_but_must_be_consistent():
    loadings, phi = np.array([[0.9, 0.1], [0.8, 0.0], [0.1, 0.7]]), np.array([[1, 0.3], [0.3, 1]])
    theirs = {
        "loadings": loadings,
        "phi": phi,
        "cluster": np.array([1, 1, 2, 3]),
        "size": np.array([2, 1, 1]),
    }
    fields = [
        Field("loadings", "['loadings']", arbitrary=(None, "factor")),
        Field("phi", "['phi']", arbitrary=("factor", "factor")),
        Field("cluster", "['cluster']", arbitrary="labels"),
        Field("size", "['size']", arbitrary=("cluster",)),
    ]
    ours = {
        "loadings": pd.DataFrame(loadings[:, ::-1] * [1, -1]),
        "phi": phi * [[1, -1], [-1, 1]],
        "cluster": [2, 2, 0, 1],
        "size": [1, 1, 2],
    }

    def status(**changes):
        return judge(
            Entry("a::b", "", fields=fields), Call.of_result(theirs), ours | changes
        ).status

    assert status() == "agrees"
    assert status(phi=phi) == status(cluster=[2, 0, 0, 1]) == status(size=[2, 1, 1]) == "differs"


def test_covered_names_functions_and_methods():
    assert {"rpart::rpart", "rpart::predict.rpart", "polycor::hetcor"} <= set(covered())
    assert all(name.count("::") == 1 for entry in entries() for name in entry.names)
