import numpy as np
import pandas as pd
import pytest

from r_compat import assert_matches
from statmine import EstimateWarning, InputError
from statmine import compositions as co
from statmine.datasets import load

METALS = load("juraset").loc[:40, "Cd":]
LIMITS = pd.Series([0.5, 9, 30, 5, 22, 11, 45], METALS.columns)
CENSORED = METALS.where(METALS >= LIMITS, 0).loc[lambda d: (d == 0).sum(axis=1) < 3]
COUNTS = pd.DataFrame(
    np.random.default_rng(0).poisson([30, 0.7, 2, 90, 1, 5] * np.geomspace(0.2, 5, 25)[:, None]),
    columns=list("abcdef"),
)


@pytest.mark.parametrize("total", [None, 100])
@pytest.mark.parametrize("limits", ["parts", "values", "default"])
def test_multiplicative_replacement_is_zcompositions(r, total, limits):
    x = CENSORED if total is None else co.clo(CENSORED, total=total).round(12)
    by_value = np.outer(np.linspace(0.05, 0.2, len(x)), LIMITS)
    dl = {"parts": LIMITS / 5, "values": by_value, "default": None}[limits]
    expected = r("suppressWarnings(zCompositions::multRepl(x, label = 0, dl = dl))", x=x, dl=dl)
    assert_matches(co.replace_zeros(x, dl=dl[::-1] if limits == "parts" else dl), expected)


@pytest.mark.parametrize("method", ["GBM", "SQ", "BL", "CZM"])
@pytest.mark.parametrize(("output", "adjust"), [("prop", True), ("p-counts", False)])
def test_count_replacement_is_zcompositions(r, method, output, adjust):
    options = {"method": method, "output": output, "adjust": adjust}
    expected = r(
        """zCompositions::cmultRepl(x, method = method, output = output, adjust = adjust,
                                    suppress.print = TRUE)""",
        x=COUNTS,
        **options,
    )
    assert_matches(co.replace_zeros(COUNTS, **options), expected)


def test_no_row_is_dropped(r):
    counts = pd.concat([COUNTS, pd.DataFrame([[9, 0, 0, 0, 0, 0]], [25], COUNTS.columns)])
    code = "nrow(suppressWarnings(zCompositions::cmultRepl(x, suppress.print = TRUE)))"
    assert r(code, x=counts) == 25
    with pytest.warns(EstimateWarning, match="Kept despite over 80% zeros: row 25"):
        replaced = co.replace_zeros(counts, method="GBM")
    assert (replaced > 0).sum().tolist() == [26] * 6


def test_ratios_and_scale_are_kept():
    replaced = co.replace_zeros(CENSORED * 5e305, dl=LIMITS * 5e305)
    assert_matches(replaced.where(CENSORED > 0, 0) / 5e305, CENSORED)
    assert_matches(co.clo(replaced), co.clo(co.replace_zeros(CENSORED, dl=LIMITS)))


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([[1, 0], [2, 0]], {}, "part 1 is 0 in rows 0 and 1, with no positive limit"),
        ([[1, 0], [2, 1]], {"dl": 5}, "row 0 exceed"),
        ([[1, 0], [2, 1]], {"dl": [1, 2, 3]}, "3 columns"),
        ([[1, 0], [2, 1]], {"method": "GBM"}, "no count of 1"),
        ([[0.5, 0], [2, 1]], {"method": "SQ"}, "needs counts"),
        ([[1, 0], [2, 1]], {"method": "SQ", "dl": 1}, "`dl` is for"),
        ([[1, np.nan], [2, 1]], {}, "missing"),
    ],
)
def test_bad_input(x, options, message):
    with pytest.raises(InputError, match=message):
        co.replace_zeros(x, **options)
