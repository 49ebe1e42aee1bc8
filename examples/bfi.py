"""The mixed correlation matrix of the bfi survey. With --confirm, live R computes it too."""

import sys
import time

from statmine.correlation import hetcor
from statmine.datasets import load

bfi = load("bfi")
hetcor(bfi)  # loads the compiled code, so that the second call shows the analysis alone
start = time.perf_counter()
result = hetcor(bfi)
seconds = time.perf_counter() - start

print("bfi: 25 ordinal personality items, gender, education and age\n")
print(result.correlations.to_string(float_format="{:z.2f}".format, line_width=110))
pairs = result.to_frame()
print("\nThe strongest pair of each type:\n")
strongest = pairs.loc[pairs.estimate.abs().groupby(pairs.type).idxmax()]
print(strongest.loc[:, "x":"n_obs"].round(4).to_string(index=False))
print(f"\n{len(pairs)} correlations with standard errors and tests in {seconds * 1000:.0f} ms.")

if "--confirm" in sys.argv:
    from r_compat import RSession, Tolerance, assert_matches

    print("Asking polycor::hetcor in live R, which takes about a minute ...", flush=True)
    with RSession() as r:
        expected = r("polycor::hetcor(d)$correlations", d=bfi)
    assert_matches(result.correlations, expected, Tolerance(atol=2e-3, why="R's optimiser"))
    difference = (result.correlations - expected).abs().max(axis=None)
    print(f"R agrees: the largest difference is {difference:.1e}.")
else:
    print("`make demo-r` installs R and has it confirm these numbers.")
