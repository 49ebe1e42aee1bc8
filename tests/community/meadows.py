"""vegan's data on both sides."""

from r_compat import Tolerance
from statmine.community import vegdist
from statmine.datasets import load

DUNE, ENV, MITE, SOIL = map(load, ["dune", "dune.env", "mite", "mite.env"])
BRAY = vegdist(DUNE)
SOLVED = Tolerance(rtol=1e-9, noise=1e-11, why="rounding in a decomposition")
_PRELUDE = """suppressMessages(library(vegan)); data(dune, dune.env, mite, mite.env)
d <- vegdist(dune); bare <- function(x) unname(as.matrix(x)[, , drop = FALSE]); set.seed(1)
"""


def vegan(r, code, **inputs):
    return r(f"{_PRELUDE}suppressWarnings(suppressMessages({{{code}}}))", **inputs)
