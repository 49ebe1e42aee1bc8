"""``statmine compile``: small analyses that between them reach the compiled kernels.

A kernel is compiled for the types that it is called with, so real calls are the surest way to them.
"""

import io
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr
from multiprocessing import get_context
from signal import SIG_IGN, SIGINT, signal

import numpy as np
import pandas as pd

from statmine import (
    InputError,
    abundance,
    classify,
    cluster,
    community,
    compositions,
    correlation,
    descriptive,
    prepare,
    rules,
    stats,
    tree,
)
from statmine._core.compiled import can_cache
from statmine._core.threads import thread_count
from statmine.datasets import load
from statmine.rng import RRandom


def trees() -> None:
    cancer, soils = load("stagec"), load("juraset")
    responses = "factor(pgstat)", "factor(grade)", "age", "cbind(pgtime, pgstat)"
    for response in responses:
        tree.rpart(f"{response} ~ g2 + ploidy", cancer).predict(cancer)
    soils["band"] = pd.qcut(soils["Y"], 15, labels=False).astype(str)  # too many to try all subsets
    for split in "gini", "information":
        tree.rpart("Land ~ Cd + Rock + band", soils, split=split)
    tree.rpart("cbind(pgtime, pgstat) ~ g2", cancer, xval_error="sqrt")
    for response in "Land", "Cd":
        tree.random_forest(f"{response} ~ Cu + Rock", soils, ntree=5).predict(soils)
    for impurity in "distance", "squared":
        compositions.aitchison_tree("cbind(Cd, Cu, Pb) ~ X + Rock", soils, impurity=impurity)
    compositions.aitchison_forest("cbind(Cd, Cu, Pb) ~ X + Rock", soils, ntree=5)


def abundances() -> None:
    sites = load("BCI").iloc[:8]
    repr(abundance.compare_models(sites.sum()))
    abundance.bipoilog_fit(sites.iloc[0], sites.iloc[1])
    abundance.dpoilog([1, 2], 1, 1)
    abundance.ppoilog([1, 2], 1, 1)
    abundance.rarefy(sites, 10, se=True)
    abundance.rarefied_diversity(sites, 10, rep=5)
    abundance.inext(sites.sum(), q=[0, 1, 2], nboot=2)
    abundance.specaccum(sites, method="random")
    abundance.rrarefy(sites, 10)
    abundance.specpool(sites)
    abundance.similarity(sites)


def clusters() -> None:
    flowers = load("iris").iloc[:, :4]
    for variant in "original", "faster":
        cluster.pam(flowers, 3, variant=variant)
    for algorithm in "Hartigan-Wong", "Lloyd", "MacQueen":
        cluster.kmeans(flowers, 3, algorithm=algorithm, seed=1)
    cluster.hclust(cluster.daisy(load("iris")))
    cluster.validate(flowers, "pam", k=[2, 3])
    cluster.dist(RRandom(1).runif(1500 * 400).reshape(1500, 400))  # by matrix products


def correlations() -> None:
    survey = load("bfi").iloc[:300, -6:]
    correlation.hetcor(survey)
    correlation.hetcor(survey, ml=True)
    correlation.polychor(table=[[1e6, 1e3, 1], [1e3, 1e6, 1e3], [1, 1e3, 1e6]])
    for method in "kendall", "spearman":
        descriptive.cor(load("airquality"), use="pairwise", method=method)


def communities() -> None:
    sites, groups = load("mite").iloc[:20], pd.DataFrame({"group": list("ab" * 10)})
    distances = community.vegdist(sites)
    community.vegdist(sites, "jaccard")
    community.adonis2(distances, "~ group", groups)
    community.anosim(distances, groups["group"])
    community.mantel(distances, distances)
    community.meta_mds(sites, seed=1)
    community.meta_mds(sites > 0, seed=1)  # with tied distances


def data_mining() -> None:
    people = load("ptitanic")
    known, survived = people.drop(columns="survived"), people["survived"]
    for learner in classify.CostSensitiveTree(), classify.OneR():
        learner.fit(known, survived).predict(known)
    for method in "entropy", "v-optimal":
        prepare.cut_points(people["age"], survived if method == "entropy" else None, method=method)
    prepare.information_gain(known, survived)
    found = rules.apriori(people[["pclass", "sex", "survived"]], support=0.01)
    assert isinstance(found, rules.Rules)
    found.is_significant()
    found.is_redundant()


def tests_and_draws() -> None:
    counts = np.array([[3, 1, 4], [1, 5, 9], [2, 6, 5]])
    stats.fisher_test(table=counts)
    stats.chisq_test(table=counts, simulate_p_value=True, b=10)
    stats.ks_test([1, 2, 5, 7], [3, 4, 6])
    random = RRandom(1)
    for replace in True, False:
        random.sample(300, 5, replace=replace, prob=np.arange(1, 301))
        random.sample(300, 5, replace=replace)
    random.sample(2**30, 5)
    random.rnorm(2)
    random.rgamma(2, 1)
    random.rpois(2, 1)
    random.rmultinom(2, 5, [1, 2])


# The slowest come first, so that the cores finish together.
JOBS = trees, abundances, clusters, data_mining, communities, correlations, tests_and_draws


def compile_all() -> None:
    if not can_cache():
        raise InputError("No folder for compiled code can be written. Set NUMBA_CACHE_DIR to one.")
    started, workers = time.monotonic(), min(thread_count(), len(JOBS))
    # The workers ignore Ctrl-C, since leaving this block ends them at once.
    with get_context("spawn").Pool(workers, signal, (SIGINT, SIG_IGN)) as pool:
        for name in pool.imap_unordered(_quietly, JOBS):
            print(f"Compiled {name.replace('_', ' ')}", flush=True)
        pool.close()
        pool.join()
    print(f"Done in {time.monotonic() - started:.0f} s.")


def _quietly(job: Callable[[], None]) -> str:
    with redirect_stderr(io.StringIO()), warnings.catch_warnings(action="ignore"):
        job()
    return job.__name__
