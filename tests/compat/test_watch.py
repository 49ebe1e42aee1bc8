"""The watcher, in live R."""

import json
import subprocess
import sys
import textwrap

import pytest

from r_compat import RSession
from r_compat._port.script import watch

pytestmark = pytest.mark.live_r


@pytest.fixture
def run(tmp_path):
    def run(script, name="a.R"):
        (path := tmp_path / name).write_text(textwrap.dedent(script).lstrip("\n"))
        with RSession() as session:
            return watch(path, session, 3)

    return run


def places(run):
    assert not run.error
    return [(call.line, call.function.partition("::")[2]) for call in run.calls if call.turn == 1]


def test_watching_changes_no_result_and_no_draw(run, tmp_path):
    watched = run(
        """
        suppressMessages({library(polycor); library(rpart)})
        set.seed(1)
        n <- 0; counted <- function(x) { n <<- n + 1; x }
        print(polychor(sample(3, 50, TRUE), sample(3, 50, TRUE)))
        print(cor(rnorm(9), rnorm(9))); print(t.test(rnorm(9), runif(9)))
        fit <- rpart(mpg ~ ., counted(mtcars[sample(32), ]), subset = hp > 60, weights = wt)
        print(fit$call); print(identical(environment(fit$terms), globalenv())); print(fit$cptable)
        print(update(fit, cp = 0.2))
        f <- function(a, b, w) { k <- 2; rpart(a ~ I(b * k), weights = w, method = "anova") }
        print(predict(f(rnorm(40), runif(40), rep(1, 40)))[1:3])
        g <- function(x, y) polychor(x, y)
        print(g(table(mtcars$cyl, mtcars$gear)))
        h <- function() { polychor(return("early"), 1:3); "late" }
        print(try(h()))
        print(names(data.frame(polychor(mtcars$cyl, mtcars$gear), mean(1:3))))
        print(lm(mpg ~ scale(wt) + poly(hp, 2), mtcars, subset = cyl > 4))
        print(table(mtcars$am, vs = mtcars$vs)); print(sapply(iris[1:2], sd))
        sd <- 3; print(sd(c(sd, sd(1:4)))); print(mean(mean(1:4)))
        attach(data.frame(var = 1:3)); print(var(var)); detach()
        print(tryCatch(polychor(stop("mine"), 1), error = conditionMessage))
        print(withVisible(rpart::printcp(fit))$visible)
        print(names(formals(polychor))); print(search()[2]); print(n); print(sort(ls()))
        print(runif(1))
        """
    )
    with RSession() as session:
        plain = session.ask(f"source({str(tmp_path / 'a.R')!r}); NULL", {})["printed"]
    assert not watched.error
    assert watched.output == plain
    first = watched.calls[[call.function for call in watched.calls].index("polycor::polychor")]
    assert (first.args["x"] != first.args["y"]).any()


def test_calls_are_found_wherever_they_are_written(run, tmp_path):
    (tmp_path / "helper.R").write_text("\n\n\nhelp_me <- function() polycor::polyserial(x, y)\n")
    watched = run(
        """
        x <- mtcars$cyl; y <- mtcars$gear; library(polycor); library(magrittr)
        f <- function() {
          polychor(x, y)
          polychor(x, y)
        }
        f()
        x %>%
          polychor(y)
        x |>
          polycor::polychor(y)
        lapply(list(x), polychor, y)
        do.call("polychor", list(x, y))
        source("helper.R"); help_me()
        hetcor(data.frame(factor(x), factor(y)))
        polychor <- function(...) 0
        polychor(x, y)
        predict.mine <- function(object) 1; predict(structure(1, class = "mine"))
        """
    )
    pairs = [(line, "polychor") for line in (3, 4, 8, 10, 11, 12)]
    assert places(watched) == [*pairs, (4, "polyserial"), (14, "hetcor")]
    assert watched.calls[-2].file == "helper.R"
    assert all(call.args["y"][0] == 4 for call in watched.calls[:-1])


def test_a_long_loop_is_bounded_and_its_last_fit_can_still_be_used(run):
    watched = run(
        """
        library(rpart)
        for (i in 1:20) fit <- rpart(mpg ~ wt, mtcars, cp = i / 100, xval = 0)
        predict(fit)
        for (i in 1:50000) pnorm(i)
        pnorm(0)
        """
    )
    assert [call.line for call in watched.calls][:5] == [2, 2, 2, 2, 3]
    assert watched.calls[4].origin("object").args["cp"] == 0.2
    assert places(watched)[-2:] == [(4, "pnorm"), (5, "pnorm")]
    assert len(watched.calls) < 12


def test_calls_that_a_package_builds_are_not_the_users(run):
    watched = run(
        """
        fit <- lm(mpg ~ wt + hp + qsec + disp, mtcars)
        small <- step(fit, trace = 0)
        summary(update(fit, . ~ wt))
        tree <- mtcars |> rpart::rpart(mpg ~ wt, data = _); summary(tree)
        predict(tree)
        """
    )
    expected = [(1, "lm"), (2, "step"), (3, "lm"), (3, "summary"), (4, "rpart"), (4, "summary")]
    assert places(watched) == [*expected, (5, "predict")]
    assert watched.calls[-1].origin("object").function == "rpart::rpart"


def test_a_large_table_is_shared_until_it_changes(run):
    first, second, changed, unseeded = run(
        """
        d <- data.frame(a = 1:20000, b = 0.5)
        cov(d); var(d); d$b[7] <- 9; cov(d)
        rm(.Random.seed); runif(1)
        """
    ).calls
    assert first.forms["x"] is second.forms["x"]
    assert (first.args["x"]["b"][6], changed.args["x"]["b"][6]) == (0.5, 9)
    assert unseeded.state is not None


@pytest.mark.parametrize(
    ("ending", "error"),
    [
        ("stop('oh')", "line 2: oh"),
        ("quit(status = 3)", "status 3"),
        ("library(absent)", "setup absent"),
    ],
)
def test_a_failing_script_keeps_its_calls(run, ending, error):
    watched = run(f"polycor::polychor(mtcars$cyl, mtcars$gear)\n{ending}\npnorm(1)")
    assert [call.function for call in watched.calls] == ["polycor::polychor"]
    assert error in watched.error


def test_the_command_on_a_document(tmp_path):
    chunks = [
        "knitr::opts_chunk$set(echo = TRUE)",
        "plot(1); knitr::kable(1)",
        "polycor::polychor(mtcars$cyl, mtcars$gear)",
    ]
    (path := tmp_path / "a.Rmd").write_text("".join(f"Text\n```{{r}}\n{c}\n```\n" for c in chunks))
    command = [sys.executable, "-m", "r_compat", "port", path, "--format=json", "--write", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    (call,) = json.loads(done.stdout)["calls"]
    assert (done.returncode, call["line"], call["status"]) == (0, 11, "agrees")
    assert done.stderr.startswith("Running")
    assert not (tmp_path / "Rplots.pdf").exists()
    again = subprocess.run(command, capture_output=True, text=True)
    assert again.returncode == 2
    assert "Running" not in again.stderr
