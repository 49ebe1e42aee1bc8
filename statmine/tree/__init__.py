"""Trees, node for node as R's rpart grows them; bagged trees; and random forests."""

from typing import TYPE_CHECKING, Any

from statmine.tree._bagging import Bagging, bagging
from statmine.tree._forest import Forest, random_forest
from statmine.tree._rpart import rpart
from statmine.tree._tree import Tree

if TYPE_CHECKING:
    from statmine.tree._estimators import RPartClassifier, RPartRegressor

__all__ = [
    "Bagging",
    "Forest",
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
        from statmine.tree import _estimators

        return getattr(_estimators, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
