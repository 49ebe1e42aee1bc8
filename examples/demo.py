"""One analysis from each core family. With --confirm, live R computes the correlations too."""

import sys
import time

from statmine import compositions as co
from statmine.abundance import pam_fit
from statmine.correlation import hetcor
from statmine.datasets import load
from statmine.descriptive import summary
from statmine.ssa import ssa
from statmine.tree import rpart


def heading(text):
    print(f"\n== {text} ==\n", flush=True)


heading("Mixed correlations of the bfi survey: 25 ordinal items, gender, education and age")
bfi = load("bfi")
hetcor(bfi)  # loads the compiled code, so that the second call shows the analysis alone
start = time.perf_counter()
result = hetcor(bfi)
seconds = time.perf_counter() - start
print(result.correlations.to_string(float_format="{:z.2f}".format, line_width=110))
pairs = result.to_frame()
strongest = pairs.loc[pairs.estimate.abs().groupby(pairs.type).idxmax()]
print("\nThe strongest pair of each type:")
print(strongest.loc[:, "x":"n_obs"].round(4).to_string(index=False))
print(f"\n{len(pairs)} correlations with standard errors and tests in {seconds * 1000:.0f} ms.")

if "--confirm" in sys.argv:
    from r_compat import RSession, Tolerance, assert_matches

    print("Asking polycor::hetcor in live R, which takes about a minute ...", flush=True)
    with RSession() as r:
        # polycor warns of NaNs that its optimiser meets on the way, for most pairs.
        expected = r("suppressWarnings(polycor::hetcor(d))$correlations", d=bfi)
    assert_matches(result.correlations, expected, Tolerance(atol=2e-3, why="R's optimiser"))
    difference = (result.correlations - expected).abs().max(axis=None)
    print(f"R agrees: the largest difference is {difference:.1e}.")
    sys.exit()
print("`make demo-r` installs R and has it confirm these numbers.")

heading("An rpart tree: who survived the Titanic")
print(rpart("survived ~ .", load("ptitanic"), seed=1))

heading("An SSA forecast of airline passengers")
print(ssa(load("AirPassengers"), 36).forecast(6, range(13), level=0.95, seed=1))

heading("How many tree species grow on Barro Colorado Island")
print(pam_fit(load("BCI").sum(), "lognorm"))

heading("An Aitchison tree: the sediment of an Arctic lake, by depth")
print(co.aitchison_tree("cbind(sand, silt, clay) ~ depth", load("ArcticLake"), seed=1))

heading("R's summary of New York's air")
print(summary(load("airquality").iloc[:, :4]))
