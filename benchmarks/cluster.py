"""statmine.cluster beside base R, cluster, e1071, fpc and clusterCrit."""

import warnings
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from benchmarks._harness import (
    extra_megabytes,
    report_limit,
    report_ratio,
    time_new_process,
    time_python,
    time_r,
)
from r_compat import RSession, Tolerance, assert_matches
from statmine import EstimateWarning
from statmine.cluster import clus_gap, cmeans, daisy, dist, hclust, kmeans, pam, validate
from statmine.datasets import load
from statmine.rng import RRandom

ROUNDING = Tolerance(rtol=1e-7, atol=1e-9, why="rounding, over many steps")
CRITERIA = np.array(["silhouette", "dunn", "calinski_harabasz", "davies_bouldin", "pbm"])
FIRST_CALL = """
from statmine.cluster import pam
from statmine.datasets import load
pam(load("mtcars"), 3)
"""
LARGE = """

from benchmarks.cluster import blobs, validate
values, labels = blobs(50_000)
validate(values[:100], labels[:100])
"""


def blobs(n_rows, k=8, spread=2.0, width=5):
    """Overlapping normal clusters, and their labels."""
    rng = np.random.default_rng(n_rows)
    labels = rng.integers(k, size=n_rows)
    return pd.DataFrame(
        rng.normal(0, spread, (k, width))[labels] + rng.normal(size=(n_rows, width))
    ), labels


def medoids(r):
    for name, data, k, target in [
        ("iris", load("iris").iloc[:, :4], 3, 1),
        ("3,000 × 5, clustered", blobs(3000)[0], 8, 20),
        ("3,000 × 5, no clusters", blobs(3000, spread=0)[0], 8, 20),
    ]:
        job = f"pam, k = {k}, {name}"
        seconds, fit = time_python(partial(pam, data, k))
        theirs = time_r(r, f"cluster::pam(x, {k})", x=data.to_numpy())
        report_ratio(job, seconds, "pam", theirs, target)
        assert_matches(fit.medoids, r("answer$id.med - 1"))


def eager_medoids(r):
    """Every side starts from the data, and from the same rows."""
    data = blobs(6000)[0].to_numpy()
    for k in (10, 300):
        job = f"pam, faster, k = {k}, 6,000 × 5"
        seconds, fit = time_python(partial(pam, data, k, variant="faster", seed=1))
        theirs = time_r(r, f"set.seed(1); cluster::pam(x, {k}, variant = 'faster')", x=data)
        assert_matches(fit.objective, r("unname(answer$objective[2])"))
        report_ratio(job, seconds, "pam, faster", theirs, 2)
        if find_spec("kmedoids"):
            theirs, found = time_python(partial(fasterpam, data, RRandom(1).sample(len(data), k)))
            # With threads it tries the rows in another order, and ends at another optimum.
            assert abs(found.loss / len(data) / fit.objective - 1) < 0.01
            report_ratio(job, seconds, "kmedoids", theirs)


def fasterpam(data, start):
    import kmedoids

    return kmedoids.fasterpam(cdist(data, data), start)


def means(r, n_rows=100_000):
    for name, spread in [("clustered", 2), ("no clusters", 0)]:
        data = blobs(n_rows, spread=spread, width=10)[0]
        with warnings.catch_warnings(action="ignore", category=EstimateWarning):  # R warns too
            seconds, fit = time_python(partial(kmeans, data, 8, nstart=10, seed=1))
        code = "set.seed(1); suppressWarnings(kmeans(x, 8, nstart = 10))"
        job = f"kmeans, 8 centres, 10 starts, {n_rows:,} × 10, {name}"
        report_ratio(job, seconds, "kmeans", time_r(r, code, x=data.to_numpy()), 2)
        assert_matches(fit.labels.to_numpy(), r("answer$cluster - 1"))


def hierarchies(r, n_rows=10_000):
    data = blobs(n_rows, width=10)[0]
    for method in ("complete", "ward.D2"):
        seconds, tree = time_python(lambda method=method: hclust(dist(data), method))
        theirs = time_r(r, f"hclust(dist(x), '{method}')", x=data.to_numpy())
        report_ratio(f"dist and hclust, {method}, {n_rows:,} × 10", seconds, "hclust", theirs, 2)
        assert_matches([tree.merge, tree.height], r("list(answer$merge, answer$height)"))


def gower(r):
    rng = np.random.default_rng(1)
    numbers = blobs(5000)[0].add_prefix("x")
    levels = {f"f{j}": pd.Categorical(rng.integers(4, size=5000), ordered=j > 2) for j in range(5)}
    mixed = numbers.assign(**levels).mask(rng.random((5000, 10)) < 0.05)
    for name, data in [("ptitanic", load("ptitanic")), ("5,000 × 10, mixed, 5% missing", mixed)]:
        seconds, pairs = time_python(partial(daisy, data))
        report_ratio(f"Gower, {name}", seconds, "daisy", time_r(r, "cluster::daisy(x)", x=data), 2)
        assert_matches(pairs.condensed[::101], r("answer[seq(1, length(answer), 101)]"))


def searches(r):
    data = blobs(20_000)[0]
    seconds, fit = time_python(partial(cmeans, data, 8, iter_max=500, seed=1))
    theirs = time_r(r, "set.seed(1); e1071::cmeans(x, 8, 500)", x=data.to_numpy())
    report_ratio("cmeans, k = 8, 20,000 × 5", seconds, "e1071", theirs)
    assert_matches(fit.centers.to_numpy(), r("unname(answer$centers)"), ROUNDING)

    data = blobs(500)[0]
    seconds, gap = time_python(partial(clus_gap, data, "pam", 8, b=20, seed=1))
    code = "set.seed(1); cluster::clusGap(x, cluster::pam, 8, B = 20, verbose = FALSE)"
    theirs = time_r(r, code, x=data.to_numpy())
    report_ratio("Gap statistic, pam, k to 8, 20 samples, 500 × 5", seconds, "clusGap", theirs)
    assert_matches(gap.table.to_numpy(), r("unname(answer$Tab)"), ROUNDING)


def validation(r):
    data, labels = blobs(5000)
    seconds, report = time_python(partial(validate, data, labels))
    code = "clusterCrit::intCriteria(x, as.integer(g), criteria)"
    theirs = time_r(r, code, x=data.to_numpy(), g=labels + 1, criteria=CRITERIA)
    report_ratio("validate, 5,000 × 5", seconds, "clusterCrit", theirs)
    ours = report.indices.iloc[0][CRITERIA]
    ours["silhouette"] = report.silhouettes["labels"].groupby(labels).mean().mean()  # its own mean
    assert_matches(ours, r("unlist(answer)"), ROUNDING)
    theirs = time_r(r, "fpc::cluster.stats(dist(x), g)")
    report_ratio("validate, 5,000 × 5", seconds, "fpc", theirs)
    assert_matches(report.indices["hubert_gamma"].item(), r("answer$pearsongamma"), ROUNDING)


def large_validation(r):
    data, labels = blobs(50_000)
    print(f"validate, 50,000 × 5: {time_python(partial(validate, data, labels))[0]:.1f} s")
    megabytes = extra_megabytes(LARGE, "validate(values, labels)")
    report_limit("validate, 50,000 × 5, where a matrix takes 20,000 MB", megabytes, 200, "MB")


def first_call(r):
    cached, fresh = (time_new_process(FIRST_CALL, compiled=flag) for flag in (True, False))
    print(f"pam in a new process: {cached:.2f} s, or {fresh:.2f} s when it compiles")


def run(r: RSession) -> None:
    parts = medoids, means, hierarchies, gower, searches, validation, large_validation, first_call
    for part in parts:
        part(r)
