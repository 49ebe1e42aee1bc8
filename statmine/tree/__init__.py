"""Trees, node for node as R's rpart grows them; bagged trees; and random forests."""

from typing import TYPE_CHECKING, Any

from statmine.tree._bagging import Bagging, bagging
from statmine.tree._forest import Forest, random_forest
from statmine.tree._rpart import rpart
from statmine.tree._tree import Tree

if TYPE_CHECKING:
    from statmine.tree._estimators import RPartClassifier, RPartRegressor
    from statmine.tree._forest_estimators import (
        BaggedClassifier,
        BaggedRegressor,
        ForestClassifier,
        ForestRegressor,
    )

__all__ = [
    "BaggedClassifier",
    "BaggedRegressor",
    "Bagging",
    "Forest",
    "ForestClassifier",
    "ForestRegressor",
    "RPartClassifier",
    "RPartRegressor",
    "Tree",
    "bagging",
    "random_forest",
    "rpart",
]


def __getattr__(name: str) -> Any:
    """scikit-learn takes a second to import, so the estimators load when they are asked for."""
    if name in __all__:
        from statmine.tree import _estimators, _forest_estimators

        return getattr(_estimators if name.startswith("RPart") else _forest_estimators, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
