"""The arguments, figures and faults of vegan's community functions."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Field, NotCovered
from r_compat._map._entry import Code
from r_compat._map._rules import (
    FIT,
    choice,
    unsupported,
)
from r_compat._map._statistics import SOLVED, numbers
from r_compat._map._tables import flat
from statmine._distances.dissimilarity import Dissimilarity
from statmine._model.syntax import Call as Operation
from statmine._model.syntax import deparse, parse

SEARCHED = Tolerance(rtol=2e-3, atol=2e-3, why="where R's optimiser stops")
NEAR_P = Tolerance(atol=5e-3, why="permutations of what R's optimiser found")
STRESS = Tolerance(rtol=1e-4, why="where R's optimiser stops")
INDICES = """manhattan euclidean canberra clark bray kulczynski jaccard gower altGower morisita
    horn mountford raup binomial chao cao mahalanobis chisq chord hellinger aitchison""".split()  # noqa: SIM905
STANDARDS = """total max frequency normalize range rank rrank standardize pa chi.square hellinger
    log clr alr""".split()  # noqa: SIM905
_KINDS = {"sites": "sites", "wa": "sites", "species": "species", "lc": "lc", "constraints": "lc"}
_KINDS |= {"bp": "bp", "biplot": "bp", "cn": "cn", "centroids": "cn"}
_KINDS |= {"reg": "reg", "regression": "reg"}

# The watcher gives a formula as text, in which code such as `x[1:9]` has become one name.
LEFT = 'eval(str2lang(gsub("`", "", deparse1(str2lang(formula)[[2]]))), .frame)'
RIGHT = """local({
  whole <- str2lang(formula); known <- if (is.list(data)) as.data.frame(data)
  if (!is.null(known)) known <- known[setdiff(names(known), all.vars(whole[[2]]))]
  others <- setdiff(all.vars(whole[[3]]), c(".", names(known)))
  found <- sapply(others, function(name) eval(str2lang(name), .frame), simplify = FALSE)
  do.call(data.frame, c(if (length(known)) list(known), found, check.names = FALSE))
})"""
LEFT_SCORES = f"""local({{
  ord <- {LEFT}
  is_weighted <- inherits(ord, c("cca", "decorana")) && !inherits(ord, "rda")
  if (is_weighted) FALSE else vegan::scores(ord, display = "sites", choices = 1:2)[, ]
}})"""
PLANE = "vegan::scores(ord, display = 'sites', choices = 1:2)[, ]"
RIGHT_COLUMNS = f"stats::model.frame(eval(str2lang(formula)[-2]), {RIGHT}, na.action = NULL)"


def _answer(call: Call, code: str) -> Any:
    if (found := call.answers.get(code)) is None or isinstance(found, str):
        raise NotCovered("The formula's variables could not be read. Put them in `data`.")
    return found


def sides(name: str, value: Any, call: Call) -> dict[str, Any]:
    """statmine takes the formula's left side as an argument of its own."""
    whole, data = parse(value), _answer(call, RIGHT)
    assert isinstance(whole, Operation)
    given = call.args.get("data")
    is_given = isinstance(given, pd.DataFrame) and list(given) == list(data)
    left = _answer(call, LEFT)
    is_test = call.function == "vegan::adonis2"
    left = {"d": _dissimilarities(left, call, "method")} if is_test else {"species": left}
    right = f"~ {deparse(whole.arguments[1])}"
    return left | {name: right, "data": given if is_given else data}


def _dissimilarities(value: Any, call: Call, argument: str) -> Any:
    """vegan computes them from a table, unless that is a symmetric matrix."""
    if isinstance(value, Dissimilarity):
        return value
    if np.shape(value) == np.shape(value)[::-1] and np.allclose(value, np.transpose(value)):
        return Code("cluster.Dissimilarity.from_matrix({})", [value])
    method = choice("to", INDICES)(argument, call.args.get(argument, "bray"), call)["to"]
    binary = ", binary=True" if call.args.get("binary") else ""
    return Code(f"community.vegdist({{}}, {{}}{binary})", [value, method])


def site_pairs(name: str, value: Any, call: Call) -> dict[str, Any]:
    """Ranks break ties on the last bit, so only distances that are R's to that bit stand in."""
    origin = call.origin(name)
    if origin and origin.function == "vegan::vegdist" and not _uses_ranks(call):
        return FIT(name, value, call)
    return {name: _dissimilarities(value, call, "distance")}


def _uses_ranks(call: Call) -> bool:
    return call.function == "vegan::anosim" or call.args.get("method", "pearson")[0] != "p"


def permutations(name: str, value: Any, call: Call) -> dict[str, Any]:
    name = "permutations"  # which R matches from `perm`, even after the dots of a generic
    if not isinstance(value, Mapping):
        return {name: Code("np.asarray({}) - 1", [value]) if np.ndim(value) else value}
    within, plots = value["within"], value["plots"]
    is_free = within["type"] == "free" and not within["constant"] and plots["strata"] is None
    if not is_free or value["complete"] or value["observed"] or value["minperm"] != 5040:
        raise NotCovered(
            "statmine permutes freely, or within strata. For another design, pass it the matrix "
            "that permute::shuffleSet gives, less 1."
        )
    return {name: value["nperm"]} | ({} if value["blocks"] is None else {"strata": value["blocks"]})


def added_constant(name: str, value: Any, call: Call) -> dict[str, Any]:
    words = choice(name, ["lingoes", "cailliez"])
    return words(name, value, call) if isinstance(value, str) else {name: bool(value)}


def na_action(name: str, value: Any, call: Call) -> dict[str, Any]:
    if (word := call.texts[name].rpartition("::")[2] or value) not in {"na.omit", "na.fail"}:
        raise unsupported(name, call)
    return {"na_rm": word == "na.omit"}


def margin(name: str, value: Any, call: Call) -> dict[str, Any]:
    is_by_cell = call.args["method"] in {"pa", "log"}
    return {} if is_by_cell else {"margin": "sites" if value == 1 else "species"}


def reference(name: str, value: Any, call: Call) -> dict[str, Any]:
    if isinstance(value, str):
        return {name: value}
    return {
        name: pd.DataFrame(call.args["x"]).axes[call.args.get("MARGIN", 1) == 1][int(value) - 1]
    }


def standardized(call: Call) -> Any:
    """R turns the table over when it gives chi-square distances between species."""
    is_turned = call.args.get("MARGIN") == 2 and call.args["method"].startswith("chi")
    return np.transpose(call.result) if is_turned else call.result


def has_only_absences_undefined(call: Call, ours: Any) -> bool:
    x, theirs = np.asarray(call.args["x"], float), flat(standardized(call))
    known = ~np.isnan(theirs)
    is_flat = not (np.ptp(x, axis=0).all() and x.any(axis=1).all())
    return is_flat and not known.all() and np.allclose(flat(ours)[known], theirs[known], 1e-9)


def _is_searched(call: Call) -> bool:
    """Whether the fit behind this call is one that R's optimiser only approaches."""
    if call.function == "vegan::betadisper":
        return not str(call.args.get("type", "median")).startswith("c")
    return call.function == "vegan::metaMDS" or any(map(_is_searched, call.origins))


def either(
    r: str | Callable[[Call], Any], python: Any, loose: Tolerance = SEARCHED, **options: Any
) -> list[Field]:
    """A figure that is exact, unless it comes from an optimiser."""
    options.setdefault("both", None if "arbitrary" in options else numbers)
    return [
        Field(r, python, loose, when=_is_searched, labels=False, **options),
        Field(r, python, SOLVED, when=lambda call: not _is_searched(call), labels=False, **options),
    ]


def on_axes(r: str | Callable[[Call], Any], python: Any, **options: Any) -> list[Field]:
    return either(r, python, arbitrary=(None, "sign"), **options)


def _defined(values: Any) -> Any:
    """R's F for a term with no degrees of freedom is rounding error over 0, which is Inf or NaN."""
    return np.where(np.isfinite(numbers(values)), numbers(values), np.nan)


def anova_fields(path: str = "", ours: str = ".table", *, random: bool = True) -> list[Field]:
    """Of an analysis of variance, in which `ours` has the columns that R's has."""
    names = {"Df": "df", "SumOfSqs": "sum_sq", "Sum Sq": "sum_sq", "Variance": "variance"}
    names |= {"R2": "r2", "F": "statistic", "F value": "statistic"}
    fields = [
        part
        for r, to in names.items()
        for part in either(path + r, f"{ours}[{to!r}]", both=_defined)
    ]
    return [*fields, *either(path + "Pr(>F)", f"{ours}['p_value']", NEAR_P, random=random)]


def shown_scores(call: Call) -> dict[str, Any]:
    """The kinds of scores that R returned as a list, by statmine's names."""
    kinds = _KINDS | ({"centroids": "centroids"} if "betadisper" in call.classes else {})
    if unknown := [kind for kind in call.result if kind not in kinds]:
        raise NotCovered(f"statmine has no scores of the kind {unknown[0]!r}.")
    return {kinds[kind]: table for kind, table in call.result.items()}


def display(name: str, value: Any, call: Call) -> dict[str, Any]:
    if isinstance(call.result, Mapping):
        return {"kinds": list(shown_scores(call))}
    word = str(np.ravel(value)[0])
    if "betadisper" in call.classes:
        return choice(name, ["sites", "centroids"])(name, word, call)
    return choice(name, _KINDS)(name, "species" if word == "sp" else word, call)


def scaling(name: str, value: Any, call: Call) -> dict[str, Any]:
    if "rda" not in call.classes:  # the other methods take no notice of it
        return {}
    if isinstance(value, str):
        return choice(name, ["none", "sites", "species", "symmetric"])(name, value, call)
    return {name: int(value)}


def ordination(name: str, value: Any, call: Call) -> dict[str, Any]:
    """The earlier fit, or a table of points, such as those that `cmdscale` gave."""
    if call.origin(name) is None:
        has_points = isinstance(value, Mapping) and "points" in value
        return {name: value["points"] if has_points else value}
    if call.args.get("display") != "lc":
        return FIT(name, value, call)
    if {"choices", "scaling"} & call.args.keys():
        raise unsupported("display", call)
    return {name: Code("{}.scores('lc')", [FIT(name, value, call)[name]])}


def fitted_formula(name: str, value: Any, call: Call) -> dict[str, Any]:
    if np.ndim(points := _answer(call, LEFT_SCORES)) < 2:
        raise NotCovered("statmine does not weight the sites, as correspondence analysis does.")
    return {"ord": points, "env": _answer(call, RIGHT_COLUMNS)}


def is_community(call: Call) -> bool:
    """R's own record says whether it took `comm` for a table or for dissimilarities."""
    return (
        not isinstance(call.args["comm"], Dissimilarity) and "user" not in call.result["distance"]
    )


def is_lower(call: Call, fit: Any) -> bool:
    return bool(fit.stress < call.result["stress"] or call.result["stress"] < 1e-4 > fit.stress)


def is_nearer(call: Call, fit: Any) -> bool:
    """Whether each of our medians has the smaller sum of distances, on both kinds of axes."""
    sums = []
    for points, centres in (
        (call.result["vectors"], call.result["centroids"]),
        (
            fit.vectors,
            fit.centroids,
        ),
    ):
        gaps = np.asarray(points) - np.atleast_2d(centres)[fit.group.cat.codes]
        parts = [np.linalg.norm(gaps[:, sign * fit.eig > 0], axis=1) for sign in (1, -1)]
        sums.append([np.bincount(fit.group.cat.codes, part) for part in parts])
    return _is_searched(call) and bool((np.diff(sums, axis=0) < 1e-9).all())


def has_repeated_columns(call: Call, ours: Any) -> bool:
    fit = call.args["object"]
    return fit.get("pCCA") is not None and fit["CCA"].get("alias") is not None


def has_untested_axes(call: Call, test: Any) -> bool:
    theirs, ours = call.result[["F", "Pr(>F)"]][:-1], test.table[["statistic", "p_value"]][:-1]
    tested = theirs["Pr(>F)"].notna().to_numpy()
    return not tested.all() and np.allclose(ours[tested], theirs[tested], 1e-7)
