"""When a tree may differ from rpart's: at a tie, or at one of the faults that statmine corrects."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from r_compat._map._entry import Call, Correction
from r_compat._map._rules import selected_rows

_SHUFFLES = 60
_ERRORS = ("xerror", "xstd")
RUNNER_UP = "With maxcompete = 1 or maxsurrogate = 2, R loses the runner-up"


def nodes(model: Any) -> Any:
    return model["frame"].index.astype(int).to_numpy()


def primary_splits(model: Any) -> pd.DataFrame:
    """The rows of `splits` that R's tree uses, by node."""
    frame = model["frame"]
    inner = (frame["var"] != "<leaf>").to_numpy()
    if not inner.any():
        return pd.DataFrame(columns=["var", "improve", "index", "ncat"], dtype=float)
    sizes = (1 + frame["ncompete"] + frame["nsurrogate"]).to_numpy(int)[inner]
    rows = model["splits"].iloc[np.cumsum(sizes) - sizes]
    return rows.assign(var=rows.index).set_axis(nodes(model)[inner])


def _has_a_tied_split(call: Call, tree: Any) -> bool:
    """The first node at which the trees part is split in two ways that are exactly as good."""
    theirs, ours = primary_splits(call.result), tree.splits.query("role == 'primary'")
    ours = ours.set_index("node")
    r_sizes = pd.Series(call.result["frame"]["n"].to_numpy(), nodes(call.result))
    sizes = tree.frame["n"]
    for node in theirs.index.intersection(ours.index, sort=False):
        a, b = ours.loc[node], theirs.loc[node]
        if sizes[node] != r_sizes[node] or not np.isclose(a["improve"], b["improve"], 1e-9, 0):
            return False
        if a["var"] != b["var"] or sizes[2 * node] != r_sizes[2 * node]:
            return True
    return False


def _has_a_tie_in_a_fold(call: Call, tree: Any) -> bool:
    """Shuffling the rows, or the predictors, moves the errors over a range that includes R's."""
    from r_compat._port.call import random_stream
    from r_compat._port.translate import chosen_entry, keywords_of
    from statmine.tree import rpart

    fit = call.root
    options = keywords_of(chosen_entry(fit), fit)  # type: ignore[arg-type]
    data = fit.args["data"].iloc[selected_rows(fit) if "subset" in fit.args else slice(None)]
    options["data"] = data = data.reset_index(drop=True)
    unvalidated: dict[str, Any] = options | {"xval": 0}
    used = rpart(**unvalidated).where.index.to_numpy()
    folds = np.asarray(options.get("xval", 10))
    if not folds.ndim:
        folds = random_stream(fit.state).sample(np.arange(len(used)) % int(folds) + 1)

    response = options["formula"].partition("~")[0]
    terms = [f"`{name}`" if name in data else name for name in fit.result["ordered"].index]

    def errors(order: Any, terms: Any = ()) -> Any:
        changed = {"data": data.iloc[used[order]], "xval": folds[order]}
        if len(terms) and "cost" not in options and "offset(" not in options["formula"]:
            changed["formula"] = f"{response}~ {' + '.join(terms)}"
        if "weights" in options:
            changed["weights"] = options["weights"][used[order]]
        return rpart(**options | changed).cptable["xerror"].to_numpy()

    as_given, theirs = errors(np.arange(len(used))), fit.result["cptable"]["xerror"].to_numpy()
    if not np.allclose(tree.cptable["xerror"], as_given[: len(tree.cptable)]):
        return False
    shuffler, low, high = np.random.default_rng(0), as_given, as_given
    for turn in range(_SHUFFLES):
        found = errors(
            shuffler.permutation(len(used)), shuffler.permutation(terms[: turn % 2 * len(terms)])
        )
        if len(found) == len(theirs):
            low, high = np.minimum(low, found), np.maximum(high, found)
        if (high - low > 1e-9).any() and ((low - 1e-9 <= theirs) & (theirs <= high + 1e-9)).all():
            return True
    return False


def _model(call: Call) -> Any:
    return call.root.result


def _weights(call: Call) -> Any:
    return np.asarray(call.root.args.get("weights", [1.0]), float)


def _data(call: Call) -> pd.DataFrame:
    return call.root.args["data"]


def _parms(call: Call) -> Any:
    parms = _model(call).get("parms")
    return parms if isinstance(parms, Mapping) else {}


def _has_uneven_losses(call: Call, tree: Any) -> bool:
    loss = np.asarray(_parms(call).get("loss", 0))
    return not np.array_equal(loss, loss.T)


def _strands_rows(call: Call, tree: Any) -> bool:
    return _model(call)["control"]["usesurrogate"] < 2 and _data(call).isna().to_numpy().any()


def _has_odd_fold_labels(call: Call, tree: Any) -> bool:
    folds = np.unique(_model(call)["control"]["xval"])
    return len(folds) > 1 and not np.array_equal(folds, np.arange(len(folds)) + 1)


def _has_small_weights(call: Call, tree: Any) -> bool:
    return _weights(call)[_weights(call) > 0].mean() < 1


def loses_the_runner_up(call: Call, tree: Any) -> bool:
    control = _model(call)["control"]
    return control["maxcompete"] == 1 or control["maxsurrogate"] == 2


def _has_infinite_values(call: Call, tree: Any) -> bool:
    return np.isinf(_data(call).select_dtypes("floating")).to_numpy().any()


def _has_near_times(call: Call, tree: Any) -> bool:
    times = [
        np.unique(column.dropna()) for _, column in _data(call).select_dtypes("floating").items()
    ]
    return _model(call)["method"] == "exp" and any(
        (np.diff(t) < 1e-12 * t[1:]).any() for t in times
    )


_SUM_TO_ONE = "With weights that sum to 1, R distorts the probabilities"


def _sums_to_one(call: Call, tree: Any) -> bool:
    return (
        _model(call)["method"] == "class"
        and len(_weights(call)) > 1
        and _has_small_weights(call, tree)
    )


OF_CROSS_VALIDATION = [
    Correction("R cross-validates with the loss matrix transposed", _has_uneven_losses, _ERRORS),
    Correction("R charges a row that cannot descend with another's errors", _strands_rows, _ERRORS),
    Correction("R misreads folds that are not numbered 1 to K", _has_odd_fold_labels, _ERRORS),
    Correction(
        "R's xstd is inflated by weights that average under 1", _has_small_weights, ["xstd"]
    ),
    Correction(
        "R gives a tree with no split an error of 0 or NaN",
        lambda call, tree: len(_model(call)["frame"]) == len(tree.frame) == 1,
        (*_ERRORS, "CP", "rel error"),
    ),
    Correction(
        "A split in a cross-validation fold is tied, so rounding decides it, here as in R",
        _has_a_tie_in_a_fold,
        _ERRORS,
        status="not_covered",
    ),
]
OF_A_FIT = [
    Correction(
        "Two splits are tied, so rounding decides between them, here as in R",
        _has_a_tied_split,
        status="not_covered",
    ),
    Correction(
        "With minbucket = 0, R stops splitting early",
        lambda call, tree: _model(call)["control"]["minbucket"] == 0,
    ),
    Correction("R takes infinite predictor values for missing", _has_infinite_values),
    Correction("R tells apart survival times that differ only by rounding", _has_near_times),
    Correction(
        "With fractional weights, R's information split can miss the best cut",
        lambda call, tree: _parms(call).get("split") == 2 and (_weights(call) % 1).any(),
    ),
    Correction(RUNNER_UP, loses_the_runner_up, ["splits$improve", "variable.importance"]),
    Correction(_SUM_TO_ONE, _sums_to_one, ["frame$yval2"]),
    *OF_CROSS_VALIDATION,
]
OF_PREDICTIONS = [Correction(_SUM_TO_ONE, _sums_to_one)]
OF_RESIDUALS = [
    Correction(
        "R gives the squares of the documented residuals",
        lambda call, ours: (
            _model(call)["method"] == "class" and np.allclose(np.square(ours), call.result)
        ),
    ),
    Correction(
        "R's residuals of plain counts are infinite or NaN",
        lambda call, ours: (
            _model(call)["method"] == "poisson" and not np.isfinite(call.result).all()
        ),
    ),
]
