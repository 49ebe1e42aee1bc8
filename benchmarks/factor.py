"""statmine.factor beside psych, on the 25 items of bfi."""

from benchmarks._harness import report_ratio, time_python, time_r
from r_compat import RSession, Tolerance, assert_matches
from statmine import factor
from statmine.datasets import load

OPTIMISER = Tolerance(atol=1e-3, why="psych's optimisers")
CHANCE = Tolerance(atol=0.04, why="the means of a few random eigenvalues")
INTERVALS = Tolerance(atol=0.08, why="other resamples, and psych's are rotated to a target")
QUIET = "suppressMessages({{ capture.output(fit <- psych::{}); fit }})"
# psych takes seconds for each polychoric iteration, so it is timed on these two numbers of them.
FEW, MORE, ITERATIONS = 2, 4, 100


def run(r: RSession) -> None:
    items = load("bfi").iloc[:, :25].astype(float)
    r(f"invisible({QUIET.format('fa(d, 5)')})", d=items)

    def psych(call: str) -> float:
        return time_r(r, QUIET.format(call))

    seconds, found = time_python(lambda: factor.fa_parallel(items, seed=1))
    theirs = psych("fa.parallel(d, plot = FALSE)")
    report_ratio("Pearson parallel analysis, 20 iterations", seconds, "psych", theirs, 10)
    assert_matches(found.fa_values, r("answer$fa.values"), OPTIMISER)
    assert_matches(found.pc_simr, r("answer$pc.simr"), CHANCE)

    seconds, found = time_python(
        lambda: factor.fa_parallel(items, cor="poly", n_iter=ITERATIONS, seed=1)
    )
    few, more = (
        psych(f"fa.parallel(d, cor = 'poly', n.iter = {count}, plot = FALSE)")
        for count in (FEW, MORE)
    )
    theirs = more + (more - few) / (MORE - FEW) * (ITERATIONS - MORE)
    peer = f"psych (extrapolated from {few:.1f} s for {FEW} and {more:.1f} s for {MORE})"
    job = f"Polychoric parallel analysis, {ITERATIONS} iterations"
    report_ratio(job, seconds, peer, theirs, 1000)
    assert_matches(found.fa_values, r("answer$fa.values"), OPTIMISER)
    assert_matches(found.pc_simr, r("answer$pc.simr"), CHANCE)

    seconds, table = time_python(lambda: factor.fa(items, 5, n_iter=100, seed=1).confint())
    theirs = psych("fa(d, 5, n.iter = 100)")
    report_ratio("fa, 100 bootstrap replicates", seconds, "psych", theirs, 10)
    loadings = table[table.kind == "loading"]
    assert_matches(loadings.estimate.to_numpy(), r("c(answer$loadings)"), OPTIMISER)
    assert_matches(loadings.conf_low.to_numpy(), r("unname(unlist(answer$cis$ci[1:5]))"), INTERVALS)

    for job, ours, call, figure in (
        (
            "fa of polychoric correlations",
            lambda: factor.fa(items, 5, cor="poly").communalities.to_numpy(),
            "fa(d, 5, cor = 'poly')",
            "communality",
        ),
        ("vss, up to 8 factors", lambda: factor.vss(items).map, "vss(d, plot = FALSE)", "map"),
        (
            "omega, 5 groups",
            lambda: factor.omega(items, 5).omega_h,
            "omega(d, 5, plot = FALSE)",
            "omega_h",
        ),
    ):
        seconds, answer = time_python(ours)
        report_ratio(job, seconds, "psych", psych(call))
        assert_matches(answer, r(f"unname(answer${figure})"), OPTIMISER)
