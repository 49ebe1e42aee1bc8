"""The map's entries for rpart, on recorded runs of R."""

import pytest


def test_a_tree_and_its_methods_agree(ported):
    fit, *others = ported(
        """
        library(rpart)
        set.seed(1)
        fit <- rpart(Kyphosis ~ Age + Start, kyphosis, control = rpart.control(minsplit = 10))
        predict(prune(fit, cp = 0.1), kyphosis[1:2, ], type = "class")
        printcp(fit); residuals(fit); caret::varImp(fit); xpred.rpart(fit, xval = 3)
        """,
        "agrees",
    )
    assert fit.python == "tree.rpart('Kyphosis ~ Age + Start', kyphosis, minsplit=10, seed=1)"
    assert len(others) == 6


def test_arguments_keep_their_meaning(ported):
    ported(
        """
        set.seed(1); d <- mtcars[c("mpg", "wt", "hp", "am")]
        rpart::rpart(mpg ~ ., d, control = list(minsplit = 4, xval = 0),
          subset = -(1:3), weights = hp)
        rpart::rpart(d$mpg ~ d$wt, minbucket = 2, xval = 0)
        rpart::rpart(am ~ wt, d, method = "c", parms = list(split = "info", prior = c(.3, .7)))
        """,
        "agrees",
    )


@pytest.mark.parametrize(
    ("call", "fault"),
    [
        ("rpart(Kyphosis ~ ., kyphosis, parms = list(loss = matrix(c(0, 5, 1, 0), 2)))", "loss"),
        ("rpart(mpg ~ wt, mtcars, minsplit = 99)", "no split"),
        ("rpart(mpg ~ wt, mtcars, weights = rep(1 / 64, 32))", "xstd"),
        ("residuals(rpart(Kyphosis ~ Start, kyphosis), 'pearson')", "squares"),
    ],
    ids=["loss", "root", "weights", "residuals"],
)
def test_faults_of_rpart_are_named(ported, call, fault):
    rows = ported(f"library(rpart); set.seed(1)\n{call}")
    assert rows[-1].status == "corrected"
    assert fault in rows[-1].note


def test_a_tie_is_said(ported):
    rows = ported(
        """
        set.seed(1)
        for (i in 1:3)
          fit <- rpart::rpart(mpg ~ ., mtcars[c(i:32, 1:i), ], weights = wt, minsplit = 4, cp = 0)
        """,
        "not_covered",
    )
    assert "tied" in rows[0].note
