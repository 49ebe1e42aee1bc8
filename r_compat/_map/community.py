"""vegan's dissimilarities, permutation tests and ordinations."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from r_compat._map import Correction, Entry, Field
from r_compat._map import _vegan as vegan
from r_compat._map._rules import (
    FIT,
    IGNORED,
    choice,
    flag,
    ignored,
    only,
    positions,
    same,
)
from r_compat._map._statistics import SOLVED, figure
from r_compat._map._tables import flat

_ORDINATIONS = ["vegan::metaMDS", "vegan::rda", "vegan::wcmdscale", "vegan::betadisper"]
_STYLE = """col border lty lwd alpha label draw cex pch type main xlab ylab xlim ylim font bg axes
    p.col l.col""".split()  # noqa: SIM905
_PERMUTED: dict[str, Any] = dict.fromkeys(["permutations", "permu", "perm"], vegan.permutations)
_PERMUTED |= {"strata": "strata", "parallel": IGNORED}
_EUCLIDEAN: dict[str, Any] = {"sqrt.dist": flag(), "add": vegan.added_constant}
_BY = choice(None, ["terms", "margin", "onedf", "axis"])
_CHOSEN: dict[str, Any] = {"choices": positions(), "scaling": vegan.scaling}
_ON_SITES: dict[str, Any] = {
    "ord": vegan.ordination,
    "display": only("sites", "site", "wa", "lc"),
    **_CHOSEN,
}
_TEST = [figure("statistic"), figure("signif", ".p_value", random=True)]
_TEST += [figure("perm", ".permuted", random=True)]
_ABSENT = Correction(
    "vegan gives NaN for a species or site that is all zeros, or that does not vary",
    vegan.has_only_absences_undefined,
)
_RDA = [
    figure("tot.chi", ".inertia['inertia']['Total']"),
    figure("eig", ".eig", ask="c(result$CCA$eig, result$CA$eig)"),
    *vegan.on_axes("sites", ".scores()", ask="vegan::scores(result, display = 'sites')[, ]"),
    *vegan.on_axes(
        "species", ".scores('species')", ask="vegan::scores(result, display = 'species')[, ]"
    ),
]
_ENVFIT = [
    *vegan.on_axes("vectors$arrows", ".vectors.iloc[:, :-2]"),
    *vegan.on_axes("factors$centroids", ".centroids"),
    *(
        part
        for kind in ("vectors", "factors")
        for part in vegan.either(f"{kind}$r", f".{kind}['r2']")
    ),
    *vegan.either("vectors$pvals", ".vectors['p_value']", vegan.NEAR_P, random=True),
    *vegan.either("factors$pvals", ".factors['p_value']", vegan.NEAR_P, random=True),
]
_OUTLINES = [
    *vegan.on_axes(
        "centres", ".table.dropna().iloc[:, :2]", ask="t(summary(result)[1:2, , drop = FALSE])"
    ),
    *vegan.either("area", ".table['area'].dropna()", ask="summary(result)[3, ]"),
]

ENTRIES = [
    Entry(
        "vegan::vegdist",
        "community.vegdist({x})",
        args={
            "method": choice(None, vegan.INDICES),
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
            "method": choice(None, vegan.STANDARDS),
            "MARGIN": vegan.margin,
            "reference": vegan.reference,
            "na.rm": IGNORED,
            **same("logbase", "pseudocount"),
        },
        fields=[Field(vegan.standardized, None, SOLVED, both=flat)],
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
            "formula": vegan.sides,
            "by": _BY,
            "na.action": vegan.na_action,
            **ignored("data", "method", "binary"),  # which `vegan.sides` reads
            **_PERMUTED,
            **_EUCLIDEAN,
        },
        fields=vegan.anova_fields(),
        asks=[vegan.LEFT, vegan.RIGHT],
        seed=True,
    ),
    Entry(
        "vegan::anosim",
        "community.anosim({x}, {grouping})",
        args={"x": vegan.site_pairs, "distance": IGNORED, **_PERMUTED},
        fields=_TEST,
        seed=True,
    ),
    *(
        Entry(
            f"vegan::{name}",
            f"community.mantel({', '.join(f'{{{place}}}' for place in places)})",
            args={
                **dict.fromkeys(places, vegan.site_pairs),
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
            "d": vegan.site_pairs,
            "type": choice(None, ["median", "centroid"]),
            "bias.adjust": flag(),
            **_EUCLIDEAN,
        },
        fields=[figure("eig"), *vegan.either("distances", ".distances")],
        corrections=[Correction("R's search stops short of the spatial median", vegan.is_nearer)],
        returns="Dispersion",
    ),
    Entry(
        "stats::anova",
        "{object}.anova()",
        on="vegan::betadisper",
        args={"object": FIT},
        fields=vegan.anova_fields(ours="", random=False),
    ),
    Entry(
        "stats::TukeyHSD",
        "{x}.tukey_hsd()",
        on="vegan::betadisper",
        args={"x": FIT, "which": only("group"), "ordered": flag(), "conf.level": "level"},
        fields=vegan.either("group", ".table[['estimate', 'conf_low', 'conf_high', 'p_value']]"),
    ),
    Entry(
        "vegan::permutest",
        "{x}.permutest()",
        on="vegan::betadisper",
        args={"x": FIT, "pairwise": flag(), **_PERMUTED},
        fields=[
            *vegan.anova_fields("tab$"),
            *vegan.either("pairwise$observed", ".pairwise['observed']"),
            *vegan.either("pairwise$permuted", ".pairwise['permuted']", vegan.NEAR_P, random=True),
        ],
        seed=True,
    ),
    Entry(
        "vegan::wcmdscale",
        "community.pcoa({d})",
        args={
            "d": vegan.site_pairs,
            "k": "k",
            "add": vegan.added_constant,
            **ignored("eig", "x.ret"),
        },
        fields=[
            *vegan.on_axes(
                "points", ".points", ask="if (is.list(result)) result$points else result"
            ),
            figure("eig", ".eig", ask="if (is.list(result)) result$eig"),
        ],
    ),
    Entry(
        "vegan::metaMDS",
        "community.meta_mds({comm})",
        args={
            "comm": lambda name, value, call: (
                {name: value} if vegan.is_community(call) else vegan.site_pairs(name, value, call)
            ),
            "distance": lambda name, value, call: (
                choice(None, vegan.INDICES)(name, value, call) if vegan.is_community(call) else {}
            ),
            "autotransform": lambda name, value, call: (
                {name: bool(value)} if vegan.is_community(call) else {}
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
        fields=[figure("stress", ".stress", vegan.STRESS), *vegan.on_axes("points", ".points")],
        corrections=[
            Correction("R's search stops at a higher stress", vegan.is_lower),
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
        fields=vegan.either("", ""),
    ),
    Entry(
        "vegan::stressplot",
        "{object}.stressplot()",
        on="metaMDS",
        args={"object": FIT, **ignored("dis", *_STYLE)},
        shows="object",
        fields=[
            figure(
                lambda call: call.args["object"]["stress"], ".stress", vegan.STRESS, name="stress"
            )
        ],
        note="The fit is compared, not the picture.",
    ),
    Entry(
        "vegan::rda",
        "community.rda({species}, {formula}, {data})",
        args={
            "formula": vegan.sides,
            "data": IGNORED,
            "scale": flag(),
            "na.action": vegan.na_action,
        },
        fields=_RDA,
        asks=[vegan.LEFT, vegan.RIGHT],
        returns="Redundancy",
    ),
    Entry("vegan::rda", "community.rda({X}, '~ .', {Y})", args={"scale": flag()}, fields=_RDA),
    Entry(["vegan::rda", "vegan::pca"], "community.rda({X})", args={"scale": flag()}, fields=_RDA),
    Entry(
        ["stats::anova", "vegan::anova.cca"],
        "{object}.anova()",
        on="vegan::cca",
        args={"object": FIT, "by": _BY, "model": only("reduced"), "step": IGNORED, **_PERMUTED},
        fields=vegan.anova_fields(),
        corrections=[
            Correction(
                "vegan permutes the constraints that repeat a condition, which inflates p-values",
                vegan.has_repeated_columns,
                ["Pr(>F)"],
            ),
            Correction(
                "vegan stops at an axis whose p-value is 1, and gives later ones another kind of F",
                vegan.has_untested_axes,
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
        args={"x": FIT, "display": vegan.display, "tidy": only(False), **_CHOSEN},
        defaults={"display": "sites"},
        fields=vegan.on_axes(
            lambda call: np.vstack(list(vegan.shown_scores(call).values())),
            lambda found: np.vstack(list(found.values())),
            name="scores",
        ),
    ),
    Entry(
        "vegan::scores",
        "{x}.scores()",
        on=_ORDINATIONS,
        when=lambda call: not isinstance(call.result, Mapping),
        args={"x": FIT, "display": vegan.display, "tidy": only(False), **_CHOSEN},
        fields=vegan.on_axes("", ""),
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
        fields=vegan.on_axes("", ""),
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
        args={"formula": vegan.fitted_formula, "data": IGNORED, **_PERMUTED, "na.rm": flag()},
        fields=_ENVFIT,
        asks=[vegan.LEFT_SCORES, vegan.RIGHT_COLUMNS],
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
            fields=vegan.on_axes("sites", ".scores(choices=[0, 1])", ask=vegan.PLANE),
            note="The fit is compared, not the picture.",
        )
        for name, python in [
            ("ordiplot", "{ord}.plot()"),
            ("ordispider", "{ord}.plot(groups={groups}, spider=True)"),
        ]
    ),
]
