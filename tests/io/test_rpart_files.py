"""Trees that R saved. Each travels as bytes, so these tests replay without R too."""

import numpy as np
import pytest

from r_compat import assert_matches
from statmine.datasets import load
from statmine.io import read_rds
from statmine.tree import Tree, rpart


@pytest.fixture
def written(r, tmp_path):
    """The file that some R code writes to the path `f`."""

    def written(code):
        content = r(
            f"f <- tempfile(); suppressWarnings({{{code}}}); readBin(f, 'raw', file.size(f))"
        )
        (tmp_path / "fit.rds").write_bytes(content)
        return tmp_path / "fit.rds"

    return written


MODELS = {
    "anova": ("Mileage ~ Price + Country + Reliability + Type", "cu.summary", ""),
    "class": ("factor(pgstat) ~ age + log(g2) + gleason + ploidy", "stagec", ""),
    "three classes": (
        "ploidy ~ g2 + gleason + age",
        "stagec",
        ", weights = age, parms = list(split = 'information', prior = c(.3, .3, .4))",
    ),
    "poisson": ("cbind(pgtime, pgstat) ~ g2 + gleason + ploidy", "stagec", ""),
    "exp": ("Surv(pgtime, pgstat) ~ g2 + gleason + ploidy", "stagec", ""),
    "root": ("age ~ g2", "stagec", ", cp = 1"),
}


@pytest.mark.parametrize("keep", ["", ", model = TRUE"], ids=["y", "model"])
@pytest.mark.parametrize("name", MODELS)
def test_saved_rpart_models(r, written, tmp_path, name, keep):
    formula, data, options = MODELS[name]
    path = written(
        f"""Surv <- survival::Surv; set.seed(1)
        fit <- rpart::rpart({formula}, rpart::{data}{options}{keep})
        fit$functions <- NULL; saveRDS(fit, f)"""
    )
    tree, new = read_rds(path), load(data)
    new = new.mask(np.random.default_rng(0).random(new.shape) < 0.2)
    theirs = r(
        """small <- rpart::prune(fit, 0.03); plain <- function(x) unname(drop(x))
        list(plain(predict(fit, new)), plain(predict(small, new)), plain(predict(fit)),
             c(fit$variable.importance, numeric()))""",
        new=new,
    )
    ours = [
        tree.predict(new),
        tree.prune(0.03).predict(new),
        tree.predict(),
        tree.variable_importance,
    ]
    assert_matches(ours, theirs)
    tree.plot().figure.canvas.draw()
    tree.save(tmp_path / "tree.json")
    assert str(Tree.load(tmp_path / "tree.json").summary()) == str(tree.summary())
    if not options:
        native = rpart(formula, load(data), seed=1)
        # R's file does not say how near the rows come to a cut, so its cuts are shown in full.
        assert_matches(tree.frame, native.frame)
        assert tree.rules().table["rule"].equals(native.rules(digits=15).table["rule"])
        assert_matches(tree.residuals().to_numpy(), native.residuals().to_numpy())
