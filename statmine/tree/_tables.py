"""A tree's arrays as labelled tables."""

from typing import Any

import numpy as np
import pandas as pd

from statmine._trees.fit import Fit
from statmine._trees.structure import COMPETITOR, PRIMARY, SURROGATE

LEAF = "<leaf>"
_ROLES = ("primary", "competitor", "surrogate")


def frame(fit: Fit) -> pd.DataFrame:
    structure = fit.structure
    nodes, variables = structure.nodes, np.full(len(structure.nodes), LEAF, object)
    variables[structure.inner] = fit.names[structure.splits["variable"][structure.roles == PRIMARY]]
    values = fit.method.columns(structure.values)
    columns = {
        "var": variables,
        "n": nodes["n"],
        "wt": nodes["weight"],
        "dev": nodes["risk"],
        **({"yval": values.pop("yval")} if "yval" in values else {}),
        "complexity": nodes["complexity"],
        "ncompete": nodes["competitors"],
        "nsurrogate": nodes["surrogates"],
    }
    return pd.DataFrame(columns | values, pd.Index(nodes["number"], name="node", copy=True))


def splits_of(fit: Fit) -> pd.DataFrame:
    structure = fit.structure
    columns = {
        "node": structure.nodes["number"][structure.owners],
        "role": pd.Categorical.from_codes(structure.roles, _ROLES),
    }
    return pd.DataFrame(columns | fit.split_columns())


def importance(fit: Fit) -> pd.Series:
    structure = fit.structure
    records, owners, roles = structure.splits, structure.nodes[structure.owners], structure.roles
    gains = records["improve"][owners["first_split"]] * (
        owners["risk"] if fit.method.relative else 1
    )
    credit = gains * np.where(roles == PRIMARY, 1.0, records["adj"])
    totals = _totals(fit, credit, "importance")
    return totals[totals > 0]


def caret_importance(fit: Fit, surrogates: bool, competes: bool) -> pd.Series:
    structure = fit.structure
    counted = [PRIMARY] + [COMPETITOR] * bool(competes) + [SURROGATE] * bool(surrogates)
    return _totals(fit, structure.splits["improve"] * np.isin(structure.roles, counted), "overall")


def _totals(fit: Fit, credit: Any, name: str) -> pd.Series:
    totals = np.bincount(fit.structure.splits["variable"], credit, len(fit.predictors))
    return pd.Series(totals, fit.names, float, name).sort_values(ascending=False, kind="stable")


def rsq(fit: Fit) -> pd.DataFrame:
    _, splits, apparent, *validated = fit.subtrees.T
    columns = {"nsplit": splits.astype(np.int64), "apparent": 1 - apparent}
    if validated:
        columns |= {"cross_validated": 1 - validated[0], "std_error": validated[1]}
    return pd.DataFrame(columns)
