"""Seeded inputs, none of them shared with the headline benchmarks.

The usual size is 10,000 rows, or 1,000 for methods that compare all pairs of rows. It is less where
users' data are smaller, or where a method is fitted many times over.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from benchmarks.everything._case import Inputs
from statmine.cluster import cluster_variables
from statmine.tree import RPartClassifier


def _frame(values):
    return pd.DataFrame(values).add_prefix("v")


def _factor(codes, ordered=False):
    return pd.Series(pd.Categorical(codes, ordered=ordered)).cat.rename_categories("l{}".format)


def _latent(n, columns, random):
    """Standard normal columns, each of which measures one of three correlated factors."""
    factors = 0.5 * random.normal(size=(n, 1)) + 0.75**0.5 * random.normal(size=(n, 3))
    loadings = random.uniform(0.5, 0.85, columns)
    noise = np.sqrt(1 - loadings**2) * random.normal(size=(n, columns))
    return _frame(factors[:, np.arange(columns) % 3] * loadings + noise)


def _vectors(n, random):
    x = pd.Series(random.gamma(4, 5, n))
    return {
        "x": x,
        "y": x + random.normal(0, 5, n),
        "w": pd.Series(random.random(n)),
        "k": pd.Series(random.poisson(6, n)),
        "g": _factor(random.integers(5, size=n)),
    }


def _table(n, random):
    d = _latent(n, 10, random)
    return {"d": d, "positive": np.exp(d), "gappy": d.mask(random.random(d.shape) < 0.05)}


def _distances(n, random):
    d = _latent(n, 10, random)
    return {"d": d, "pairs": pdist(d)}


def _survey(n, random):
    latent = _latent(n, 10, random)
    items = latent.apply(lambda x: _factor(np.digitize(x, [-1.1, -0.3, 0.4, 1.1]), ordered=True))
    return {"d": items, "a": items.v0, "b": items.v3, "x": latent.v6}


def _cases(n, random):
    numbers = _latent(n, 7, random)
    X = numbers.assign(**{f"f{j}": _factor(random.integers(4, size=n)) for j in range(3)})
    z = X.v0 + X.v1 * (X.f0 == "l1") + np.sin(2 * X.v2) + random.normal(0, 0.5, n)
    y = _factor(np.digitize(z, [-0.6, 0.6]))
    return {"X": X, "numbers": numbers, "y": y, "z": z, "d": X.assign(y=y), "dz": X.assign(z=z)}


def _predictions(n, random):
    y = pd.Series(random.standard_t(3, n))
    fitted = y + random.normal(0, 0.7, n)
    return {
        "y": y,
        "fitted": fitted,
        "truth": y > 0,
        "a": fitted > 0,
        "b": y + random.normal(size=n) > 0,
        "loss": np.array([[0.0, 1], [5, 0]]),
    }


def _groups(n, random):
    g = random.permutation(n) % 4
    d = _frame(3 * np.eye(4, 5)[g] + random.normal(size=(n, 5)))
    other = np.where(random.random(n) < 0.8, g, random.integers(4, size=n))
    return {"d": d, "g": pd.Series(g + 1), "h": pd.Series(other + 1)}


def _curve(n, random):
    k = np.arange(1, n + 1)
    return {"y": pd.Series(100 / k + random.normal(0, 0.05, n), k)}


def _compositions(n, random):
    t = random.normal(size=n)
    x, y = (_frame(random.lognormal(np.outer(t, np.arange(6) / 6), 0.5)) for _ in range(2))
    x, y = (parts.div(parts.sum(axis=1), axis=0) for parts in (x, y))
    return {
        "x": x,
        "y": y,
        "z": _frame(random.normal(size=(n, 5))),
        "three": x.iloc[:, :3],
        "sparse": x.mask(x < 0.03, 0),
        "d": x.iloc[:, :3].assign(t=t, u=random.normal(size=n)),
    }


def _partition(n, random):
    """Each balance sets one part against all those after it."""
    return {"signs": np.eye(n, n - 1) - np.tri(n, n - 1, -1)}


def _community(n, random):
    logs = random.multivariate_normal([1, 1], [[2, 1.2], [1.2, 2]], 2 * n)
    counts = random.poisson(np.exp(logs))
    x, y = counts[counts.any(axis=1)][:n].T
    return {
        "x": pd.Series(x),
        "y": pd.Series(y),
        "seen": pd.Series(counts[counts[:, 0] > 0, 0][:n]),
    }


def _sites(n, random):
    rates = random.lognormal(0, 1.5, 200) * random.lognormal(0, 0.5, (n, 200))
    return {"d": _frame(random.poisson(rates))}


def _surveyed_sites(n, random):
    env = pd.DataFrame({"x": random.normal(size=n), "g": _factor(random.permutation(n) % 3)})
    slopes = random.normal(0, 0.5, (2, 100))
    d = _frame(random.poisson(np.exp(np.c_[env.x, random.normal(size=n)] @ slopes)))
    pairs = {"bray": pdist(d, "braycurtis"), "apart": pdist(env[["x"]])}
    return {"d": d, "env": env, "points": _frame(random.normal(size=(n, 2))), **pairs}


def _baskets(n, random):
    return {"d": _latent(n, 50, random) > 1}


def _series(n, random):
    t = np.arange(n)
    x = pd.Series(5 + np.sin(t * np.pi / 6) + random.normal(0, 0.3, n))
    return {"x": x, "gappy": x.mask(random.random(n) < 0.05)}


def _variable_trees(n, random):
    d = _latent(200, n, random)
    tree = partial(cluster_variables, d, similarity="pearson")
    return {"d": d, "tree": tree(), "other": tree(method="single")}


def _classifier(n, random):
    return _cases(n, random) | {"tree": RPartClassifier(xval=0)}


def _files(n, random):
    return {"d": _cases(n, random)["d"], "csv": f"{n}.csv", "rds": f"{n}.rds"}


def _nothing(n, random):
    return {}


_MATRIX = "m <- as.matrix(d)"
_ACOMP = "library(compositions); a <- acomp(x); b <- acomp(y); z <- as.matrix(z)"
_TREES = "tree <- plain_variable_tree(d); other <- plain_variable_tree(d, 'single')"
_WRITE = "write.csv(d, csv, row.names = FALSE); saveRDS(d, rds)"

VECTORS = Inputs(_vectors, "{} values", 100, 10_000)
TABLE = Inputs(_table, "{} × 10", 100, 10_000, f"{_MATRIX}; gaps <- as.matrix(gappy)")
SHORT_TABLE = replace(TABLE, usual=1000)
DISTANCES = Inputs(_distances, "{} objects", 30, 300, "pairs <- dist(d)", ("pairs",))
GLYPHS = replace(TABLE, small=5, usual=30)
SURVEY = Inputs(_survey, "{} × 10 items", 200, 1000)
MIXED = Inputs(_cases, "{} × 10, mixed", 100, 10_000)
SHORT_MIXED = replace(MIXED, usual=1000)
PREDICTIONS = Inputs(_predictions, "{} cases", 100, 10_000)
GROUPS = Inputs(_groups, "{} × 5", 100, 10_000, _MATRIX)
SHORT_GROUPS = replace(GROUPS, usual=1000)
REFITTED_GROUPS = replace(GROUPS, small=50, usual=200)
TREES = Inputs(_variable_trees, "{} variables", 10, 30, _TREES, ("tree", "other"))
CLASSIFIER = Inputs(_classifier, "{} × 10, mixed", 100, 1000, python_only=("tree",))
CURVE = Inputs(_curve, "{} points", 10, 30)
COMPOSITIONS = Inputs(_compositions, "{} × 6 parts", 100, 10_000, _ACOMP)
SHORT_COMPOSITIONS = replace(COMPOSITIONS, usual=500)
PARTITION = Inputs(_partition, "{} parts", 3, 10, "library(compositions)")
COMMUNITY = Inputs(_community, "{} species", 50, 300)
SITES = Inputs(_sites, "{} sites × 200", 10, 100, "m <- as.matrix(d, rownames.force = TRUE)")
_VEGAN = "library(vegan); bray <- vegdist(d); apart <- dist(env$x)"
SURVEYED = Inputs(_surveyed_sites, "{} sites × 100", 20, 60, _VEGAN, ("bray", "apart"))
BASKETS = Inputs(_baskets, "{} × 50 items", 1000, 10_000, f"library(arules); {_MATRIX}")
SERIES = Inputs(_series, "{} points", 150, 1000)
FILES = Inputs(_files, "{} × 11", 100, 10_000, _WRITE)
DRAWS = Inputs(_nothing, "{} draws", 100, 10_000)
