"""zCompositions' dropping of sparse parts and rows."""

import numpy as np
import pandas as pd
import pytest

from r_compat import assert_matches
from statmine import EstimateWarning, InputError
from statmine.compositions import replace_zeros, zero_patterns

COUNTS = pd.DataFrame(np.arange(1.0, 61).reshape(6, 10).T, list("abcdefghij"), list("uvwxyz"))
COUNTS.iloc[:8, 0] = COUNTS.iloc[:9, 1] = COUNTS.iloc[0, 2:5] = COUNTS.iloc[1, 2:4] = 0


@pytest.mark.filterwarnings("ignore::r_compat.RWarning")
@pytest.mark.parametrize(("most", "shape"), [(0.8, (10, 5)), (0.6, (9, 4))])
@pytest.mark.parametrize(
    ("call", "options"),
    [
        ("multRepl(x, label = 0, dl = rep(0.5, 6)", {"dl": 0.5}),
        ("cmultRepl(x, method = 'SQ'", {"method": "SQ"}),
    ],
    ids=["limits", "counts"],
)
def test_z_delete(r, call, options, most, shape):
    with pytest.warns(EstimateWarning, match="zeros: part.*'v'"):
        ours = replace_zeros(COUNTS, z_delete=True, z_warning=most, **options)
    assert ours.shape == shape
    assert_matches(ours, r(f"zCompositions::{call}, z.warning = most)", x=COUNTS, most=most))


@pytest.mark.filterwarnings("ignore::r_compat.RWarning", "ignore:Dropped")
def test_limits_stay_with_their_parts(r):
    """R drops a part but not its limit, so each later part takes the limit of the one before."""
    dl = np.arange(1, 7) / 4
    ours = replace_zeros(COUNTS, dl=dl, z_delete=True)
    assert_matches(ours, r("zCompositions::multRepl(x[-2], 0, dl[-2])", x=COUNTS, dl=dl))
    theirs = r("zCompositions::multRepl(x, 0, dl)")
    assert (round(ours.loc["a", "y"], 3), round(theirs.iloc[0, 3], 3)) == (0.848, 0.671)


def test_nothing_is_dropped_unasked():
    with pytest.warns(EstimateWarning, match="Kept despite over 60% zeros: .*'u' and 'v'; row 'a'"):
        assert replace_zeros(COUNTS, dl=1, z_warning=0.6).shape == COUNTS.shape
    assert replace_zeros(COUNTS, dl=1, z_warning=1).shape == COUNTS.shape
    found = zero_patterns(COUNTS, z_warning=0.6)
    assert (list(found.sparse_parts), list(found.sparse_rows)) == (["u", "v"], ["a"])
    with pytest.raises(InputError, match="fewer than 2"):
        replace_zeros(COUNTS, dl=1, z_delete=True, z_warning=0)


@pytest.mark.parametrize("closed", [False, True])
def test_missing_parts_take_their_geometric_means(r, closed):
    x = np.array([[10, 20, 70], [30, np.nan, 50], [5, 15, 60], [np.nan, 25, 45]])
    x = pd.DataFrame(x / np.nansum(x, axis=1, keepdims=True) if closed else x)
    theirs = r("unname(as.matrix(zCompositions::multRepl(x, NA, imp.missing = TRUE)))", x=x)
    assert_matches(replace_zeros(x, imp_missing=True).to_numpy(), theirs)
    with pytest.raises(InputError, match="is 0"):
        replace_zeros(x.fillna(0), imp_missing=True)
