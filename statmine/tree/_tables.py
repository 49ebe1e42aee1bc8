"""A tree's arrays as labelled tables."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._trees.engine.layout import LEFT
from statmine.tree._structure import COMPETITOR, PRIMARY, SURROGATE

if TYPE_CHECKING:
    from statmine.tree._tree import Tree

LEAF = "<leaf>"
SIDE_LETTERS = "-LR"
ROLES = ("primary", "competitor", "surrogate")


def _names(tree: "Tree") -> Any:
    return np.array([predictor.name for predictor in tree._predictors], object)


def frame(tree: "Tree") -> pd.DataFrame:
    structure = tree._structure
    nodes, variables = structure.nodes, np.full(len(structure.nodes), LEAF, object)
    variables[structure.inner] = _names(tree)[
        structure.splits["variable"][structure.roles == PRIMARY]
    ]
    values = tree._method.columns(structure.values)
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


def level_letters(tree: "Tree") -> list[str]:
    """For each split of a factor a letter for each level, and nothing for other splits."""
    splits, level_sides = tree._structure.splits, tree._structure.level_sides
    letters = np.frombuffer(SIDE_LETTERS.encode(), np.uint8)[level_sides].tobytes().decode()
    return [
        letters[start : start + len(tree._predictors[variable].levels or ())]
        for variable, start in splits[["variable", "levels"]].tolist()
    ]


def splits(tree: "Tree") -> pd.DataFrame:
    structure, letters = tree._structure, level_letters(tree)
    records = structure.splits
    is_cut, levels = records["levels"] < 0, np.array([len(sides) for sides in letters], np.int64)
    columns = {
        "node": structure.nodes["number"][structure.owners],
        "role": pd.Categorical.from_codes(structure.roles, ROLES),
        "var": _names(tree)[records["variable"]],
        "count": records["count"],
        "ncat": np.where(is_cut, np.where(records["low_side"] == LEFT, -1, 1), levels),
        "improve": records["improve"],
        "index": np.where(is_cut, records["cut"], np.nan),
        "adj": records["adj"],
        "sides": np.array(letters, object),
    }
    return pd.DataFrame(columns)


def importance(tree: "Tree") -> pd.Series:
    structure = tree._structure
    records, owners, roles = structure.splits, structure.nodes[structure.owners], structure.roles
    gains = records["improve"][owners["first_split"]] * (
        owners["risk"] if tree._method.relative else 1
    )
    credit = gains * np.where(roles == PRIMARY, 1.0, records["adj"])
    totals = _totals(tree, credit, "importance")
    return totals[totals > 0]


def caret_importance(tree: "Tree", surrogates: bool, competes: bool) -> pd.Series:
    structure = tree._structure
    counted = [PRIMARY] + [COMPETITOR] * bool(competes) + [SURROGATE] * bool(surrogates)
    return _totals(tree, structure.splits["improve"] * np.isin(structure.roles, counted), "overall")


def _totals(tree: "Tree", credit: Any, name: str) -> pd.Series:
    totals = np.bincount(tree._structure.splits["variable"], credit, len(tree._predictors))
    return pd.Series(totals, _names(tree), float, name).sort_values(ascending=False, kind="stable")
