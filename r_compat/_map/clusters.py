"""Distances, clustering, and the validation of cluster, fpc and clusterCrit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field, NotCovered
from r_compat._map._entry import Code
from r_compat._map._rules import (
    FIT,
    IGNORED,
    choice,
    converted,
    flag,
    ignored,
    only,
    positions,
    same,
    spread,
    unsupported,
)
from r_compat._map._statistics import DISTANCES, SOLVED, figure, from_one, less_one

_SINGLE = Tolerance(rtol=2e-6, why="clusterCrit works in single precision")
_METRICS = ["euclidean", "maximum", "manhattan", "canberra", "binary", "minkowski"]
_LINKAGES = ["ward.D", "ward.D2", "single", "complete", "average", "mcquitty", "median", "centroid"]
_KMEANS: dict[str, Any] = {
    **same("iter.max", "nstart"),
    "algorithm": choice(None, ["Hartigan-Wong", "Lloyd", "Forgy", "MacQueen"]),
    "trace": IGNORED,
}
_RULES = ["firstSEmax", "Tibs2001SEmax", "globalSEmax", "firstmax", "globalmax"]
_DISTANCES = [Field(tolerance=SOLVED)]
# By R's name for each index.
_FPC = {"avg.silwidth": "silhouette", "dunn": "dunn", "pearsongamma": "hubert_gamma"}
_FPC_AGREEMENT = {"corrected.rand": "adjusted_rand", "vi": "variation_of_information"}
_INTERNAL = {name: name for name in ("dunn", "calinski_harabasz", "davies_bouldin", "pbm")}
_INTERNAL |= {"trace_w": "within_ss", "log_ss_ratio": "log_ss_ratio"}
_EXTERNAL = {"rand": "rand", "jaccard": "jaccard", "folkes_mallows": "fowlkes_mallows"}


def _labels(r: str) -> Field:
    return Field(r, ".labels", arbitrary="labels", labels=False)


def _by_cluster(r: str, python: str | None = None, *roles: Any) -> Field:
    return Field(r, python, SOLVED, arbitrary=roles or ("cluster",), labels=False)


def _clustering(call: Call) -> Any:
    return call.result["clustering"] if isinstance(call.result, Mapping) else call.result


def _medoids(call: Call) -> Any:
    return less_one(call.result["id.med"]) if isinstance(call.result, Mapping) else None


def _more_than_one(name: str, value: Any, call: Call) -> dict[str, Any]:
    if np.min(value) < 2:
        raise NotCovered("statmine has no Duda-Hart test for one cluster. See `cluster.clus_gap`.")
    return {name: value}


def _types(name: str, value: Any, call: Call) -> dict[str, Any]:
    """statmine takes columns by name only."""
    names = pd.DataFrame(call.args["x"]).columns
    return {
        name: {
            kind: [x if isinstance(x, str) else names[int(x) - 1] for x in np.ravel(columns)]
            for kind, columns in dict(value).items()
        }
    }


def _clusterer(name: str, value: Any, call: Call) -> dict[str, Any]:
    """Only these two: R's code for any other cannot be read."""
    function = call.texts[name].rpartition("::")[2]
    if function not in {"pam", "kmeans"}:
        raise NotCovered(f"`{name}` is an R function. Give `clus_gap` one of (data, k) in Python.")
    options = {key: call.args[key] for key in ("iter.max", "nstart") if key in call.args}
    if function == "pam" and options:
        raise unsupported(next(iter(options)), call)
    given = ", ".join(f"{key.replace('.', '_')}={{}}" for key in options)
    template = f"partial(cluster.kmeans, {given})" if options else "cluster.kmeans"
    return {"clusterer": "pam" if function == "pam" else Code(template, list(options.values()))}


def _own_data(name: str, value: Any, call: Call) -> dict[str, Any]:
    """R's pam keeps its dissimilarities, and statmine's does not."""
    fit = FIT(name, value, call)[name]
    source = fit.call
    data = DISTANCES("x", source.args["x"], source)["x"]
    if {"metric", "stand"} & source.args.keys():
        options = [source.args.get("metric", "euclidean"), source.args.get("stand", False)]
        data = Code("cluster.daisy({}, metric={}, stand={})", [data, *options])
    return {name: fit, "dist": data}


def _criteria(known: dict[str, str]) -> Any:
    def rule(name: str, value: Any, call: Call) -> dict[str, Any]:
        if not known.keys() & call.result.keys():
            raise unsupported(name, call)
        return {}

    return rule


def _indices(known: dict[str, str], suffix: str, tolerance: Tolerance = SOLVED) -> list[Field]:
    return [figure(r, f"{suffix}[{ours!r}]", tolerance) for r, ours in known.items()]


def _has_only(known: dict[str, str]) -> str:
    return f"Of its indices, statmine has {', '.join(known)}."


def _refused(fault: str, words: str) -> Correction:
    return Correction(fault, lambda call, error: words in str(error), refusal=True)


def _declares_numbers(call: Call, ours: Any) -> bool:
    types, data = _types("type", call.args["type"], call)["type"], pd.DataFrame(call.args["x"])
    declared = [*types.get("factor", []), *types.get("ordered", [])]
    return any(data[name].dtype.kind in "iuf" for name in declared)


_FACTOR = _refused("R takes a factor for missing, and scales up the other columns", "categories")
_SQUARE = _refused("R clusters a matrix of dissimilarities as if it were data", "looks like")
_OF_DAISY = [
    _refused("R ignores the weights of Euclidean and Manhattan distances", "gower"),
    Correction("R ignores the type that is declared for a numeric column", _declares_numbers),
]
_SMALL_UNITS = Correction(
    "In small units, R's cmeans stops at once",
    lambda call, ours: ours.objective < call.result["withinerror"] < 1e-4,
)

ENTRIES = [
    Entry(
        "stats::dist",
        "cluster.dist({x})",
        args={"method": choice(None, _METRICS), "p": "p", **ignored("diag", "upper")},
        fields=_DISTANCES,
        corrections=[_FACTOR],
    ),
    Entry(
        "cluster::daisy",
        "cluster.daisy({x})",
        args={
            "metric": choice(None, ["euclidean", "manhattan", "gower"]),
            "type": _types,
            "stand": flag(),
            "weights": "weights",
            **ignored("warnBin", "warnAsym", "warnConst", "warnType"),
        },
        fields=_DISTANCES,
        corrections=_OF_DAISY,
    ),
    Entry(
        "stats::hclust",
        "cluster.hclust({d})",
        args={
            "d": DISTANCES,
            "method": choice(None, {"ward": "ward.D", **{name: name for name in _LINKAGES}}),
            "members": converted(None, np.asarray),
        },
        fields=[figure("merge"), figure("height"), from_one("order", ".order")],
        returns="Hclust",
    ),
    Entry(
        "stats::cutree",
        "cluster.cutree({tree})",
        args={"tree": FIT, **same("k", "h")},
        fields=[from_one("", "")],
    ),
    Entry("stats::cophenetic", "cluster.cophenetic({x})", args={"x": FIT}, fields=_DISTANCES),
    Entry(
        "stats::kmeans",
        "cluster.kmeans({x}, {centers})",
        args=_KMEANS,
        fields=[
            _labels("cluster"),
            _by_cluster("centers", None, "cluster", None),
            *map(_by_cluster, ("withinss", "size")),
            *map(figure, ("totss", "tot.withinss", "betweenss")),
        ],
        seed=True,
        corrections=[_SQUARE],
        returns="Kmeans",
    ),
    Entry(
        "stats::fitted",
        "{object}.fitted",
        on="stats::kmeans",
        args={"object": FIT, "method": only("centers")},
        fields=[figure()],
    ),
    Entry(
        "cluster::pam",
        "cluster.pam({x}, {k})",
        args={
            "x": DISTANCES,
            "metric": choice(None, ["euclidean", "manhattan"]),
            "medoids": positions(),
            **dict.fromkeys(["diss", "stand", "do.swap"], flag()),
            "pamonce": only(False),
            "variant": choice(None, ["original", "faster"]),
            **same("nstart"),
            **ignored("cluster.only", "keep.diss", "keep.data", "trace.lev"),
        },
        fields=[
            Field(_clustering, ".labels", arbitrary="labels", labels=False, name="clustering"),
            Field(_medoids, ".medoids", arbitrary=("cluster",), name="id.med"),
            figure("objective$swap", ".objective"),
        ],
        corrections=[_SQUARE],
        seed=True,
        returns="Pam",
    ),
    Entry(
        "e1071::cmeans",
        "cluster.cmeans({x}, {centers})",
        args={
            **same("iter.max", "m", "weights"),
            "dist": choice(None, ["euclidean", "manhattan"]),
            "method": only("cmeans"),
            "control": spread(same("reltol")),
            "verbose": IGNORED,
        },
        fields=[
            _labels("cluster"),
            _by_cluster("centers", None, "cluster", None),
            _by_cluster("membership", None, None, "cluster"),
            figure("withinerror", ".objective"),
        ],
        seed=True,
        corrections=[_SMALL_UNITS],
        returns="FuzzyClustering",
    ),
    Entry(
        "cluster::silhouette",
        "cluster.validate({dist}, {x}, indices=['silhouette']).silhouettes",
        on="pam",
        args={"x": _own_data},
        fields=[Field("sil_width", "", SOLVED, both=lambda widths: np.sort(np.ravel(widths)))],
    ),
    Entry(
        "cluster::silhouette",
        "cluster.validate({dist}, {x}, indices=['silhouette'], diss=True).silhouettes",
        args={"dist": DISTANCES, "x": converted(None, np.asarray)},
        fields=[figure("sil_width", "")],
    ),
    Entry(
        "cluster::clusGap",
        "cluster.clus_gap({x}, {clusterer}, {K.max})",
        args={
            "FUNcluster": _clusterer,
            "B": "b",
            "d.power": "d_power",
            "spaceH0": choice("space_h0", ["scaledPCA", "original"]),
            **ignored("verbose", "iter.max", "nstart"),
        },
        fields=[figure("Tab", ".table")],
        seed=True,
        returns="Gap",
    ),
    Entry(
        "cluster::maxSE",
        "cluster.Gap.best_k({f}, {SE.f})",
        args={"method": choice(None, _RULES), "SE.factor": "se_factor"},
    ),
    Entry(
        "fpc::cluster.stats",
        "cluster.validate({d}, {clustering}, diss=True)",
        args={"d": DISTANCES, "clustering": converted(None, np.asarray), "silhouette": IGNORED},
        fields=_indices(_FPC, ".indices"),
        returns="Validation",
        note=_has_only(_FPC),
    ),
    Entry(
        "fpc::cluster.stats",
        "cluster.agreement({clustering}, {alt_clustering})",
        args={
            **dict.fromkeys(["clustering", "alt.clustering"], converted(None, np.asarray)),
            **ignored("d", "compareonly", "silhouette"),
        },
        fields=_indices(_FPC_AGREEMENT, ".indices"),
        returns="Agreement",
        note="This compares the two clusterings. `cluster.validate` judges either one.",
    ),
    Entry(
        "fpc::pamk",
        "cluster.validate({data}, 'pam', k={krange}, indices=['silhouette'])",
        args={
            "data": DISTANCES,
            "krange": _more_than_one,
            "diss": flag(),
            "criterion": only("asw"),
            "usepam": only(True),
            "scaling": only(False),
            **ignored("critout"),
        },
        defaults={"krange": range(2, 11)},
        fields=[figure("nc", ".best['silhouette']")],
    ),
    Entry(
        "clusterCrit::intCriteria",
        "cluster.validate({traj}, {part})",
        args={"crit": _criteria(_INTERNAL), "part": converted(None, np.asarray)},
        fields=_indices(_INTERNAL, ".indices"),
        returns="Validation",
        note=_has_only(_INTERNAL),
    ),
    Entry(
        "clusterCrit::extCriteria",
        "cluster.agreement({part1}, {part2})",
        args={"crit": _criteria(_EXTERNAL)},
        fields=_indices(_EXTERNAL, ".indices", _SINGLE),
        returns="Agreement",
        note=_has_only(_EXTERNAL),
    ),
]
