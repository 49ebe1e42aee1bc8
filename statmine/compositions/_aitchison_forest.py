"""Random forests whose response is a composition."""

from statmine._core.columns import Column, Table
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_flags
from statmine._core.result import frozen
from statmine._model.frame import model_frame
from statmine._trees.forest import fit_forest
from statmine._trees.training import usable_rows
from statmine.compositions._parts import log_parts, of_parts
from statmine.compositions._tree_method import DistanceMethod, SquaredMethod
from statmine.rng import Seed
from statmine.tree import Forest

_MOST_PAIRED_ROWS = 20_000


@frozen
class AitchisonForest(Forest):
    """A `Forest` whose predictions are compositions, closed to 1.

    `oob_error` is the mean squared Aitchison distance, and `rsq` is one less its share of the total
    variance. A partial dependence is the closed geometric mean of the predictions.
    """

    _METHODS = (DistanceMethod, SquaredMethod)

    def _title(self) -> str:
        return self._fit.method.title.replace("tree", "forest")

    def _error_name(self) -> str:
        return "mean squared Aitchison distance"


def aitchison_forest(
    formula: str,
    data: Table,
    *,
    impurity: str = "squared",
    ntree: int = 500,
    mtry: int | None = None,
    nodesize: int | None = None,
    maxnodes: int | None = None,
    maxdepth: int | None = None,
    replace: bool = True,
    sampsize: int | None = None,
    weights: Column | str | None = None,
    seed: Seed = None,
) -> AitchisonForest:
    """Grow a random forest for the composition ``cbind(part, part, ...)``.

    A prediction is the closed geometric mean of the trees' predictions. The forest is the same if
    rows are rescaled, a part changes its unit, or the parts are reordered.

    Parameters
    ----------
    formula, data
        As in `aitchison_tree`. Parts must be positive and present; predictors may be missing.
    impurity
        "squared" is the sum of squared Aitchison distances to a node's centre. "distance" is its
        size times the mean distance over its pairs of rows, which takes time in the square of them.
    ntree, mtry, nodesize, maxnodes, maxdepth, replace, sampsize, weights, seed
        As in a `random_forest` of numbers.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> forest = aitchison_forest("cbind(sand, silt, clay) ~ depth", load("ArcticLake"), seed=1)
    >>> forest.predict({"depth": [12, 95]}).idxmax(axis=1).tolist()
    ['sand', 'silt']
    """
    check_choice(impurity, "impurity", ("squared", "distance"))
    check_flags(replace=replace)
    frame = model_frame(of_parts(formula), data)
    if len(frame.response) < 2 or frame.is_survival or frame.offset is not None:
        raise InputError(
            "The formula must have two or more parts and no offset, as in 'cbind(a, b, c) ~ x'."
        )
    parts, logs = list(frame.response), log_parts(frame.response, "the response").values
    frame, row_weights = usable_rows(frame, data, weights)
    if impurity == "distance" and len(frame.index) > _MOST_PAIRED_ROWS:
        raise InputError(
            f"`data` has {len(frame.index):,} rows. The mean distance compares every pair in every "
            f"tree, so it takes at most {_MOST_PAIRED_ROWS:,}. Use `impurity='squared'`."
        )
    kind = DistanceMethod if impurity == "distance" else SquaredMethod
    return AitchisonForest(
        fit_forest(
            formula,
            frame,
            row_weights,
            *kind.learn(logs[frame.kept], parts),
            ntree=ntree,
            mtry=mtry,
            nodesize=nodesize,
            maxnodes=maxnodes,
            maxdepth=maxdepth,
            replace=replace,
            sampsize=sampsize,
            seed=seed,
        )
    )
