"""vegan's dissimilarities, permutation tests and ordinations."""

from collections.abc import Callable, Mapping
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
    flag,
    ignored,
    only,
    positions,
    same,
    unsupported,
)
from r_compat._map._statistics import SOLVED, figure, numbers
from r_compat._map._tables import flat
from statmine._distances.dissimilarity import Dissimilarity
from statmine._model.syntax import Call as Operation
from statmine._model.syntax import deparse, parse

SEARCHED = Tolerance(rtol=2e-3, atol=2e-3, why="where R's optimiser stops")
NEAR_P = Tolerance(atol=5e-3, why="permutations of what R's optimiser found")
STRESS = Tolerance(rtol=1e-4, why="where R's optimiser stops")
_INDICES = """manhattan euclidean canberra clark bray kulczynski jaccard gower altGower morisita
    horn mountford raup binomial chao cao mahalanobis chisq chord hellinger aitchison""".split()  # noqa: SIM905
_STANDARDS = """total max frequency normalize range rank rrank standardize pa chi.square hellinger
    log clr alr""".split()  # noqa: SIM905
_KINDS = {"sites": "sites", "wa": "sites", "species": "species", "lc": "lc", "constraints": "lc"}
_KINDS |= {"bp": "bp", "biplot": "bp", "cn": "cn", "centroids": "cn"}
_KINDS |= {"reg": "reg", "regression": "reg"}
_ORDINATIONS = ["vegan::metaMDS", "vegan::rda", "vegan::wcmdscale", "vegan::betadisper"]
_STYLE = """col border lty lwd alpha label draw cex pch type main xlab ylab xlim ylim font bg axes
    p.col l.col""".split()  # noqa: SIM905

# The watcher gives a formula as text, in which code such as `x[1:9]` has become one name.
_LEFT = 'eval(str2lang(gsub("`", "", deparse1(str2lang(formula)[[2]]))), .frame)'
_RIGHT = """local({
  whole <- str2lang(formula); known <- if (is.list(data)) as.data.frame(data)
  if (!is.null(known)) known <- known[setdiff(names(known), all.vars(whole[[2]]))]
  others <- setdiff(all.vars(whole[[3]]), c(".", names(known)))
  found <- sapply(others, function(name) eval(str2lang(name), .frame), simplify = FALSE)
  do.call(data.frame, c(if (length(known)) list(known), found, check.names = FALSE))
})"""
_LEFT_SCORES = f"vegan::scores({_LEFT}, display = 'sites', choices = 1:2)[, ]"
_PLANE = "vegan::scores(ord, display = 'sites', choices = 1:2)[, ]"
_RIGHT_COLUMNS = f"stats::model.frame(eval(str2lang(formula)[-2]), {_RIGHT}, na.action = NULL)"


def _answer(call: Call, code: str) -> Any:
    if (found := call.answers.get(code)) is None or isinstance(found, str):
        raise NotCovered("The formula's variables could not be read. Put them in `data`.")
    return found


def _sides(name: str, value: Any, call: Call) -> dict[str, Any]:
    """statmine takes the formula's left side as an argument of its own."""
    whole, data = parse(value), _answer(call, _RIGHT)
    assert isinstance(whole, Operation)
    given = call.args.get("data")
    is_given = isinstance(given, pd.DataFrame) and list(given) == list(data)
    left = _answer(call, _LEFT)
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
    method = choice("to", _INDICES)(argument, call.args.get(argument, "bray"), call)["to"]
    binary = ", binary=True" if call.args.get("binary") else ""
    return Code(f"community.vegdist({{}}, {{}}{binary})", [value, method])


def _pairs(name: str, value: Any, call: Call) -> dict[str, Any]:
    """Ranks break ties on the last bit, so only distances that are R's to that bit stand in."""
    origin = call.origin(name)
    if origin and origin.function == "vegan::vegdist" and not _uses_ranks(call):
        return FIT(name, value, call)
    return {name: _dissimilarities(value, call, "distance")}


def _uses_ranks(call: Call) -> bool:
    return call.function == "vegan::anosim" or call.args.get("method", "pearson")[0] != "p"


def _permutations(name: str, value: Any, call: Call) -> dict[str, Any]:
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


def _add(name: str, value: Any, call: Call) -> dict[str, Any]:
    words = choice(name, ["lingoes", "cailliez"])
    return words(name, value, call) if isinstance(value, str) else {name: bool(value)}


def _na_action(name: str, value: Any, call: Call) -> dict[str, Any]:
    if (word := call.texts[name].rpartition("::")[2] or value) not in {"na.omit", "na.fail"}:
        raise unsupported(name, call)
    return {"na_rm": word == "na.omit"}


def _margin(name: str, value: Any, call: Call) -> dict[str, Any]:
    is_by_cell = call.args["method"] in {"pa", "log"}
    return {} if is_by_cell else {"margin": "sites" if value == 1 else "species"}


def _reference(name: str, value: Any, call: Call) -> dict[str, Any]:
    if isinstance(value, str):
        return {name: value}
    return {
        name: pd.DataFrame(call.args["x"]).axes[call.args.get("MARGIN", 1) == 1][int(value) - 1]
    }


def _standardized(call: Call) -> Any:
    """R turns the table over when it gives chi-square distances between species."""
    is_turned = call.args.get("MARGIN") == 2 and call.args["method"].startswith("chi")
    return np.transpose(call.result) if is_turned else call.result


def _has_only_absences_undefined(call: Call, ours: Any) -> bool:
    x, theirs = np.asarray(call.args["x"], float), flat(_standardized(call))
    known = ~np.isnan(theirs)
    is_flat = not (np.ptp(x, axis=0).all() and x.any(axis=1).all())
    return is_flat and not known.all() and np.allclose(flat(ours)[known], theirs[known], 1e-9)


def _is_searched(call: Call) -> bool:
    """Whether the fit behind this call is one that R's optimiser only approaches."""
    if call.function == "vegan::betadisper":
        return not str(call.args.get("type", "median")).startswith("c")
    return call.function == "vegan::metaMDS" or any(map(_is_searched, call.origins))


def _either(
    r: str | Callable[[Call], Any], python: Any, loose: Tolerance = SEARCHED, **options: Any
) -> list[Field]:
    """A figure that is exact, unless it comes from an optimiser."""
    options.setdefault("both", None if "arbitrary" in options else numbers)
    return [
        Field(r, python, loose, when=_is_searched, labels=False, **options),
        Field(r, python, SOLVED, when=lambda call: not _is_searched(call), labels=False, **options),
    ]


def _axes(r: str | Callable[[Call], Any], python: Any, **options: Any) -> list[Field]:
    return _either(r, python, arbitrary=(None, "sign"), **options)


def _defined(values: Any) -> Any:
    """R's F for a term with no degrees of freedom is rounding error over 0, which is Inf or NaN."""
    return np.where(np.isfinite(numbers(values)), numbers(values), np.nan)


def _table(path: str = "", ours: str = ".table", *, random: bool = True) -> list[Field]:
    """Of an analysis of variance, in which `ours` has the columns that R's has."""
    names = {"Df": "df", "SumOfSqs": "sum_sq", "Sum Sq": "sum_sq", "Variance": "variance"}
    names |= {"R2": "r2", "F": "statistic", "F value": "statistic"}
    fields = [
        part
        for r, to in names.items()
        for part in _either(path + r, f"{ours}[{to!r}]", both=_defined)
    ]
    return [*fields, *_either(path + "Pr(>F)", f"{ours}['p_value']", NEAR_P, random=random)]


def _shown(call: Call) -> dict[str, Any]:
    """The kinds of scores that R returned as a list, by statmine's names."""
    kinds = _KINDS | ({"centroids": "centroids"} if "betadisper" in call.classes else {})
    if unknown := [kind for kind in call.result if kind not in kinds]:
        raise NotCovered(f"statmine has no scores of the kind {unknown[0]!r}.")
    return {kinds[kind]: table for kind, table in call.result.items()}


def _display(name: str, value: Any, call: Call) -> dict[str, Any]:
    if isinstance(call.result, Mapping):
        return {"kinds": list(_shown(call))}
    word = str(np.ravel(value)[0])
    if "betadisper" in call.classes:
        return choice(name, ["sites", "centroids"])(name, word, call)
    return choice(name, _KINDS)(name, "species" if word == "sp" else word, call)


def _scaling(name: str, value: Any, call: Call) -> dict[str, Any]:
    if "rda" not in call.classes:  # the other methods take no notice of it
        return {}
    if isinstance(value, str):
        return choice(name, ["none", "sites", "species", "symmetric"])(name, value, call)
    return {name: int(value)}


def _points(name: str, value: Any, call: Call) -> dict[str, Any]:
    """The earlier fit, or a table of points, such as those that `cmdscale` gave."""
    if call.origin(name) is None:
        has_points = isinstance(value, Mapping) and "points" in value
        return {name: value["points"] if has_points else value}
    if call.args.get("display") != "lc":
        return FIT(name, value, call)
    if {"choices", "scaling"} & call.args.keys():
        raise unsupported("display", call)
    return {name: Code("{}.scores('lc')", [FIT(name, value, call)[name]])}


def _fitted_formula(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {"ord": _answer(call, _LEFT_SCORES), "env": _answer(call, _RIGHT_COLUMNS)}


def _is_community(call: Call) -> bool:
    """R's own record says whether it took `comm` for a table or for dissimilarities."""
    return (
        not isinstance(call.args["comm"], Dissimilarity) and "user" not in call.result["distance"]
    )


def _is_lower(call: Call, fit: Any) -> bool:
    return bool(fit.stress < call.result["stress"] or call.result["stress"] < 1e-4 > fit.stress)


def _is_nearer(call: Call, fit: Any) -> bool:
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


def _has_repeated_columns(call: Call, ours: Any) -> bool:
    fit = call.args["object"]
    return fit.get("pCCA") is not None and fit["CCA"].get("alias") is not None


def _has_untested_axes(call: Call, test: Any) -> bool:
    theirs, ours = call.result[["F", "Pr(>F)"]][:-1], test.table[["statistic", "p_value"]][:-1]
    tested = theirs["Pr(>F)"].notna().to_numpy()
    return not tested.all() and np.allclose(ours[tested], theirs[tested], 1e-7)


_PERMUTED: dict[str, Any] = dict.fromkeys(["permutations", "permu", "perm"], _permutations)
_PERMUTED |= {"strata": "strata", "parallel": IGNORED}
_EUCLIDEAN: dict[str, Any] = {"sqrt.dist": flag(), "add": _add}
_BY = choice(None, ["terms", "margin", "onedf", "axis"])
_CHOSEN: dict[str, Any] = {"choices": positions(), "scaling": _scaling}
_ON_SITES: dict[str, Any] = {
    "ord": _points,
    "display": only("sites", "site", "wa", "lc"),
    **_CHOSEN,
}
_TEST = [figure("statistic"), figure("signif", ".p_value", random=True)]
_TEST += [figure("perm", ".permuted", random=True)]
_ABSENT = Correction(
    "vegan gives NaN for a species or site that is all zeros, or that does not vary",
    _has_only_absences_undefined,
)
_RDA = [
    figure("tot.chi", ".inertia['inertia']['Total']"),
    figure("eig", ".eig", ask="c(result$CCA$eig, result$CA$eig)"),
    *_axes("sites", ".scores()", ask="vegan::scores(result, display = 'sites')[, ]"),
    *_axes("species", ".scores('species')", ask="vegan::scores(result, display = 'species')[, ]"),
]
_ENVFIT = [
    *_axes("vectors$arrows", ".vectors.iloc[:, :-2]"),
    *_axes("factors$centroids", ".centroids"),
    *(part for kind in ("vectors", "factors") for part in _either(f"{kind}$r", f".{kind}['r2']")),
    *_either("vectors$pvals", ".vectors['p_value']", NEAR_P, random=True),
    *_either("factors$pvals", ".factors['p_value']", NEAR_P, random=True),
]
_OUTLINES = [
    *_axes("centres", ".table.dropna().iloc[:, :2]", ask="t(summary(result)[1:2, , drop = FALSE])"),
    *_either("area", ".table['area'].dropna()", ask="summary(result)[3, ]"),
]

ENTRIES = [
    Entry(
        "vegan::vegdist",
        "community.vegdist({x})",
        args={
            "method": choice(None, _INDICES),
            "binary": flag(),
            "pseudocount": "pseudocount",
            **ignored("diag", "upper", "na.rm"),
        },
        fields=[figure()],
    ),
    Entry(
        "vegan::decostand",
        "community.decostand({x}, {method})",
        args={
            "method": choice(None, _STANDARDS),
            "MARGIN": _margin,
            "reference": _reference,
            "na.rm": IGNORED,
            **same("logbase", "pseudocount"),
        },
        fields=[Field(_standardized, None, SOLVED, both=flat)],
        corrections=[_ABSENT],
    ),
    Entry(
        "vegan::wisconsin",
        "community.wisconsin({x})",
        args={"na.rm": IGNORED},
        fields=[figure()],
        corrections=[_ABSENT],
    ),
    Entry(
        "vegan::adonis2",
        "community.adonis2({d}, {formula}, {data})",
        args={
            "formula": _sides,
            "by": _BY,
            "na.action": _na_action,
            **ignored("data", "method", "binary"),  # which `_sides` reads
            **_PERMUTED,
            **_EUCLIDEAN,
        },
        fields=_table(),
        asks=[_LEFT, _RIGHT],
        seed=True,
    ),
    Entry(
        "vegan::anosim",
        "community.anosim({x}, {grouping})",
        args={"x": _pairs, "distance": IGNORED, **_PERMUTED},
        fields=_TEST,
        seed=True,
    ),
    *(
        Entry(
            f"vegan::{name}",
            f"community.mantel({', '.join(f'{{{place}}}' for place in places)})",
            args={
                **dict.fromkeys(places, _pairs),
                "method": choice(None, ["pearson", "spearman", "kendall"]),
                "na.rm": IGNORED,
                **_PERMUTED,
            },
            fields=_TEST,
            seed=True,
        )
        for name, places in [
            ("mantel", ["xdis", "ydis"]),
            ("mantel.partial", ["xdis", "ydis", "zdis"]),
        ]
    ),
    Entry(
        "vegan::betadisper",
        "community.betadisper({d}, {group})",
        args={
            "d": _pairs,
            "type": choice(None, ["median", "centroid"]),
            "bias.adjust": flag(),
            **_EUCLIDEAN,
        },
        fields=[figure("eig"), *_either("distances", ".distances")],
        corrections=[Correction("R's search stops short of the spatial median", _is_nearer)],
        returns="Dispersion",
    ),
    Entry(
        "stats::anova",
        "{object}.anova()",
        on="vegan::betadisper",
        args={"object": FIT},
        fields=_table(ours="", random=False),
    ),
    Entry(
        "stats::TukeyHSD",
        "{x}.tukey_hsd()",
        on="vegan::betadisper",
        args={"x": FIT, "which": only("group"), "ordered": flag(), "conf.level": "level"},
        fields=_either("group", ".table[['estimate', 'conf_low', 'conf_high', 'p_value']]"),
    ),
    Entry(
        "vegan::permutest",
        "{x}.permutest()",
        on="vegan::betadisper",
        args={"x": FIT, "pairwise": flag(), **_PERMUTED},
        fields=[
            *_table("tab$"),
            *_either("pairwise$observed", ".pairwise['observed']"),
            *_either("pairwise$permuted", ".pairwise['permuted']", NEAR_P, random=True),
        ],
        seed=True,
    ),
    Entry(
        "vegan::wcmdscale",
        "community.pcoa({d})",
        args={"d": _pairs, "k": "k", "add": _add, **ignored("eig", "x.ret")},
        fields=[
            *_axes("points", ".points", ask="if (is.list(result)) result$points else result"),
            figure("eig", ".eig", ask="if (is.list(result)) result$eig"),
        ],
    ),
    Entry(
        "vegan::metaMDS",
        "community.meta_mds({comm})",
        args={
            "comm": lambda name, value, call: (
                {name: value} if _is_community(call) else _pairs(name, value, call)
            ),
            "distance": lambda name, value, call: (
                choice(None, _INDICES)(name, value, call) if _is_community(call) else {}
            ),
            "autotransform": lambda name, value, call: (
                {name: bool(value)} if _is_community(call) else {}
            ),
            **dict.fromkeys(
                ["try", "trymax"],
                lambda name, value, call: {"tries": max(int(call.result["tries"]), 1)},
            ),
            "k": "k",
            "engine": only("monoMDS"),
            "noshare": only(False),
            "expand": only(True),
            "weakties": only(True),
            **ignored("trace", "plot", "parallel", "wascores", "maxit", "sratmax", "sfgrmin"),
        },
        fields=[figure("stress", ".stress", STRESS), *_axes("points", ".points")],
        corrections=[
            Correction("R's search stops at a higher stress", _is_lower),
            Correction(
                "R's random starts found a lower stress; raise `tries`",
                lambda call, fit: fit.stress < call.result["stress"] * 1.01,
                status="not_covered",
            ),
        ],
        seed=True,
        returns="Nmds",
    ),
    Entry(
        "vegan::goodness",
        "{object}.goodness()",
        on="vegan::metaMDS",
        args={"object": FIT},
        fields=_either("", ""),
    ),
    Entry(
        "vegan::stressplot",
        "{object}.stressplot()",
        on="metaMDS",
        args={"object": FIT, **ignored("dis", *_STYLE)},
        shows="object",
        fields=[
            figure(lambda call: call.args["object"]["stress"], ".stress", STRESS, name="stress")
        ],
        note="The fit is compared, not the picture.",
    ),
    Entry(
        "vegan::rda",
        "community.rda({species}, {formula}, {data})",
        args={"formula": _sides, "data": IGNORED, "scale": flag(), "na.action": _na_action},
        fields=_RDA,
        asks=[_LEFT, _RIGHT],
        returns="Redundancy",
    ),
    Entry("vegan::rda", "community.rda({X}, '~ .', {Y})", args={"scale": flag()}, fields=_RDA),
    Entry(["vegan::rda", "vegan::pca"], "community.rda({X})", args={"scale": flag()}, fields=_RDA),
    Entry(
        ["stats::anova", "vegan::anova.cca"],
        "{object}.anova()",
        on="vegan::cca",
        args={"object": FIT, "by": _BY, "model": only("reduced"), "step": IGNORED, **_PERMUTED},
        fields=_table(),
        corrections=[
            Correction(
                "vegan permutes the constraints that repeat a condition, which inflates p-values",
                _has_repeated_columns,
                ["Pr(>F)"],
            ),
            Correction(
                "vegan stops at an axis whose p-value is 1, and gives later ones another kind of F",
                _has_untested_axes,
                ["F", "Pr(>F)"],
            ),
        ],
        seed=True,
    ),
    Entry(
        "vegan::RsquareAdj",
        "{x}.rsquare_adj()",
        on="vegan::rda",
        args={"x": FIT},
        fields=[figure("r.squared", "['r_squared']"), figure("adj.r.squared", "['adj_r_squared']")],
    ),
    Entry(
        "base::summary",
        "{object}.proportion",
        on="rda",
        args={"object": FIT, "digits": IGNORED},
        fields=[figure("proportion", "", ask="result$cont$importance[2, ]")],
    ),
    Entry(
        "vegan::eigenvals",
        "{x}.eig",
        on=["rda", "betadisper", "wcmdscale"],
        args={"x": FIT, "model": only("all")},
        fields=[figure()],
    ),
    Entry(
        "vegan::scores",
        "{kind: {x}.scores(kind, **) for kind in {kinds}}",
        on=_ORDINATIONS,
        when=lambda call: isinstance(call.result, Mapping),
        args={"x": FIT, "display": _display, "tidy": only(False), **_CHOSEN},
        defaults={"display": "sites"},
        fields=_axes(
            lambda call: np.vstack(list(_shown(call).values())),
            lambda found: np.vstack(list(found.values())),
            name="scores",
        ),
    ),
    Entry(
        "vegan::scores",
        "{x}.scores()",
        on=_ORDINATIONS,
        when=lambda call: not isinstance(call.result, Mapping),
        args={"x": FIT, "display": _display, "tidy": only(False), **_CHOSEN},
        fields=_axes("", ""),
    ),
    Entry(
        "vegan::scores",
        "{x}.scores({display})",
        on="vegan::envfit",
        args={
            "x": FIT,
            "display": choice(
                None, {"vectors": "vectors", "bp": "vectors", "factors": "factors", "cn": "factors"}
            ),
        },
        fields=_axes("", ""),
    ),
    Entry(
        "vegan::envfit",
        "community.envfit({ord}, {env})",
        args={**_ON_SITES, **_PERMUTED, "na.rm": flag()},
        fields=_ENVFIT,
        seed=True,
    ),
    Entry(
        "vegan::envfit",
        "community.envfit({ord}, {env})",
        args={"formula": _fitted_formula, "data": IGNORED, **_PERMUTED, "na.rm": flag()},
        fields=_ENVFIT,
        asks=[_LEFT_SCORES, _RIGHT_COLUMNS],
        seed=True,
    ),
    Entry(
        "vegan::ordiellipse",
        "community.ordiellipse({ord}, {groups})",
        args={**_ON_SITES, "kind": choice(None, ["sd", "se"]), "conf": "level", **ignored(*_STYLE)},
        fields=_OUTLINES,
    ),
    Entry(
        "vegan::ordihull",
        "community.ordihull({ord}, {groups})",
        args={**_ON_SITES, **ignored(*_STYLE)},
        fields=_OUTLINES,
    ),
    *(
        Entry(
            f"vegan::{name}",
            python,
            args={"ord": FIT, **ignored("display", "spiders", *_STYLE)},
            shows="ord",
            fields=_axes("sites", ".scores(choices=[0, 1])", ask=_PLANE),
            note="The fit is compared, not the picture.",
        )
        for name, python in [
            ("ordiplot", "{ord}.plot()"),
            ("ordispider", "{ord}.plot(groups={groups}, spider=True)"),
        ]
    ),
]
