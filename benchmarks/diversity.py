"""Hill numbers against iNEXT, accumulation and pools against vegan, and sequencing-scale tables."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks._harness import duration, report_limit, report_ratio, time_python, time_r
from r_compat import RSession, Tolerance, assert_matches
from statmine import abundance as ab
from statmine.datasets import load

EXACT = Tolerance(rtol=1e-8, why="rounding in R's binomial coefficients")


def run(r: RSession) -> None:
    hill_numbers(r)
    sites(r)
    sequencing_scale()


def hill_numbers(r: RSession) -> None:
    r("invisible(loadNamespace('iNEXT'))")
    spiders = r("data(spider, package = 'iNEXT'); spider")
    for name, x in {"spiders": spiders, "BCI pooled": load("BCI").sum().to_numpy(float)}.items():
        ours, curves = time_python(partial(ab.inext, x, q=[0, 1, 2], seed=1))
        theirs = time_r(r, "iNEXT::iNEXT(x, q = c(0, 1, 2))", x=x)
        expected = r("answer$iNextEst$size_based$qD")
        assert_matches(curves.size_based.estimate.to_numpy(), expected, EXACT)
        report_ratio(f"iNEXT, q = 0, 1, 2, {name}", ours, "iNEXT", theirs, 50)


def sites(r: RSession) -> None:
    random = np.random.default_rng(1)
    rates = random.lognormal(-2, 2, 2000) * random.lognormal(0, 0.5, (500, 1))
    table = pd.DataFrame(random.poisson(rates))
    r("invisible(loadNamespace('vegan'))", d=table.to_numpy())
    jobs = {
        "Random accumulation": (
            lambda: ab.specaccum(table, method="random", seed=1).richness,
            "set.seed(1); vegan::specaccum(d, 'random')$richness",
            30,
        ),
        "Species pool": (
            lambda: ab.specpool(table).to_numpy(),
            "unname(unlist(vegan::specpool(d)))",
            1,
        ),
        "Random rarefaction": (
            lambda: ab.rrarefy(table, 300, seed=1).to_numpy(),
            "set.seed(1); unname(vegan::rrarefy(d, 300))",
            1,
        ),
    }
    for name, (job, code, target) in jobs.items():
        ours, values = time_python(job)
        theirs = time_r(r, code)
        assert_matches(values, r("answer"), EXACT)
        report_ratio(f"{name}, 500 × 2,000", ours, "vegan", theirs, target)


def sequencing_scale() -> None:
    random = np.random.default_rng(1)
    rates = random.lognormal(-4, 3, 20_000) * random.lognormal(0, 0.5, (100, 1))
    dense = pd.DataFrame(random.poisson(rates))
    narrow = sparse.csr_array(dense.to_numpy())
    wide = sparse.csr_array((narrow.data, 50 * narrow.indices, narrow.indptr), (100, 1_000_000))
    pairs = {
        "Sparse table 1,000,000 wide, against 20,000": (wide, narrow),
        "pandas sparse table, against a dense one": (dense.astype(pd.SparseDtype(int, 0)), dense),
    }
    for name, tables in pairs.items():
        (time, values), (usual, same) = (time_python(partial(ab.richness, x)) for x in tables)
        assert_matches(values, same)
        print(f"{name}: {duration(time)} and {duration(usual)}", flush=True)
    sample = ab.rpoilog(12_000, 0.5, 3, seed=1)
    time, _ = time_python(lambda: ab.rarefied_diversity(sample, 50_000, seed=1))
    report_limit(f"10,000 subsamples of 50,000 reads, {len(sample):,} species", time, 2, "s")
