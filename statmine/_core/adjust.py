"""R's ``p.adjust``, through statsmodels."""

import numpy as np

from statmine._core.columns import Floats
from statmine._core.options import check_choice

# R's name for each method, and statsmodels'.
_METHODS = {
    "holm": "holm",
    "hochberg": "simes-hochberg",
    "hommel": "hommel",
    "bonferroni": "bonferroni",
    "BH": "fdr_bh",
    "fdr": "fdr_bh",
    "BY": "fdr_by",
}


def adjusted(p_values: Floats, adjust: str) -> Floats:
    """As in R, a missing p-value stays missing, and does not count as a test."""
    result, known = p_values.copy(), ~np.isnan(p_values)
    if check_choice(adjust, "adjust", ("none", *_METHODS)) != "none" and known.any():
        from statsmodels.stats.multitest import multipletests

        with np.errstate(divide="ignore"):
            result[known] = multipletests(p_values[known], method=_METHODS[adjust])[1]
    return result
