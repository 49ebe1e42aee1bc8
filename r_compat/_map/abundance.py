"""vegan's diversity and richness, and the abundance models of poilog and sads."""

from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field
from r_compat._map._entry import Code
from r_compat._map._rules import FIT, choice, ignored, only, same
from r_compat._map._tables import agrees_where_finite, column, flat

QUADRATURE = Tolerance(rtol=1e-4, atol=1e-12, why="R's numerical integration")
OPTIMISER = Tolerance(rtol=5e-3, atol=5e-3, why="where R's optimiser stops")
LIKELIHOOD = Tolerance(rtol=1e-5, why="R's optimiser and numerical integration")
ROOT = Tolerance(rtol=1e-5, atol=2e-4, why="where R's search for the root stops")
_NUMBERS = [Field(both=flat)]
_SADS = {"poilog": "lognorm", "nbinom": "gamma", "geom": "geom", "ls": "logseries"}
_RENYI_SCALES = [0, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, np.inf]


def _sites(name: str, value: Any, call: Call) -> dict[str, Any]:
    """The table with a row for each site, or for each group of sites."""
    if call.args.get("MARGIN", 1) == 2 and np.ndim(value) == 2:
        value = Code("{}.T", [value])
    if "groups" in call.args:
        groups = call.args["groups"]
        groups = [groups] * len(call.args[name]) if np.ndim(groups) == 0 else groups
        value = Code(
            "pd.DataFrame({}).groupby(pd.Categorical({}), observed=True).sum()", [value, groups]
        )
    return {name: value}


def _base(name: str, value: Any, call: Call) -> dict[str, Any]:
    """R ignores it for Simpson's indices, where statmine refuses it."""
    return {name: value} if "shannon".startswith(call.args.get("index", "shannon")) else {}


def _curves(call: Call) -> Any:
    """Of the sites in turn, since a curve's points are chosen differently."""
    return (
        [np.asarray(curve)[-1] for curve in call.result]
        if isinstance(call.result, list | dict)
        else None
    )


def _pair(name: str, value: Any, call: Call) -> dict[str, Any]:
    if np.ndim(value) == 1:
        return {name: value}
    return {f"n{i + 1}": Code("np.asarray({})[:, {}]", [value, i]) for i in range(2)}


def _octaves(call: Call) -> Any:
    """From the first octave to that of the largest count; R adds one more."""
    table, largest = pd.DataFrame(call.result), np.max(call.args["object"]["data"]["x"])
    return table.loc[table["upper"] < 2 * largest, "Freq"]


def _is_rough_integral(call: Call, ours: Any) -> bool:
    """A plain sum over a fine grid settles who is right."""
    from scipy.stats import norm, poisson

    counts = call.args.get("n", call.args.get("x"))
    z, step = np.linspace(-12, 12, 48_001, retstep=True)
    sums = [
        (poisson.pmf(k, np.exp(mu + sigma * z)) * norm.pdf(z)).sum() * step
        for k, mu, sigma in np.broadcast(*map(flat, (counts, call.args["mu"], call.args["sig"])))
    ]
    return np.allclose(np.exp(ours) if call.args.get("log") else ours, sums, rtol=1e-6, atol=0)


def _is_higher(call: Call, fit: Any) -> bool:
    return bool(fit.loglik > call.result["logLval"] + 1e-3)


def _is_likelier(call: Call, fit: Any) -> bool:
    """R's own log-likelihood is too rough to compare, so it is computed again at R's estimates."""
    from statmine.abundance import dpoilog

    counts, (mu, sigma) = call.args["n"], call.result["par"]
    logs = dpoilog(flat(counts), mu, sigma, log=True) - np.log1p(-dpoilog(0, mu, sigma))
    return bool(fit.loglik > logs.sum() + 1e-6)


def _fit(r: str, model: str, sad: str = "") -> Entry:
    """One of sads' fitting functions, or `fitsad` with that `sad`."""
    return Entry(
        r,
        f"abundance.pam_fit({{x}}, {model!r}, likelihood='conditional')",
        args={"trunc": only(0), **ignored("start.value", "sad")},
        when=lambda call: call.args.get("sad", "") == sad,
        fields=[
            *([Field("coef", ".params", ROOT, both=flat)] if model == "logseries" else []),
            Field(lambda call: -call.result["min"], ".loglik", LIKELIHOOD, name="logLik"),
            Field("AIC", ".conditional_aic", LIKELIHOOD, ask="stats4::AIC(result)"),
        ],
        corrections=[
            Correction(
                "R's optimiser stops short of the maximum",
                lambda call, fit: fit.loglik > -call.result["min"] + 1e-3,
            )
        ],
    )


_SITES: dict[str, Any] = {
    "x": _sites,
    **ignored("MARGIN", "groups"),
    "equalize.groups": only(False),
}
_SEARCH: dict[str, Any] = {
    "nboot": only(0),
    "zTrunc": only(True),
    **ignored("startVals", "method", "control"),
}
_DRAWS: dict[str, Any] = {"keep0": "keep0", "condS": only(False)}
_EMPTY = Correction(
    "R gives an empty site a diversity",
    lambda call, ours: agrees_where_finite(ours, call.result, 1e-10),
)
_PROBABILITY: dict[str, Any] = {
    "fields": [Field(both=flat, tolerance=QUADRATURE)],
    "corrections": [Correction("R's integration is inaccurate here", _is_rough_integral)],
}

ENTRIES = [
    Entry(
        "vegan::diversity",
        "abundance.diversity({x}, **)",
        args={
            **_SITES,
            "index": choice(None, ["shannon", "simpson", "invsimpson"]),
            "base": _base,
        },
        fields=_NUMBERS,
        corrections=[_EMPTY],
    ),
    Entry(
        "vegan::simpson.unb",
        "abundance.diversity({x})",
        args={
            "inverse": lambda name, value, call: {"index": "inv" * bool(value) + "simpson_unbiased"}
        },
        defaults={"inverse": False},
        fields=_NUMBERS,
    ),
    Entry("vegan::specnumber", "abundance.hill_numbers({x}, 0)", args=_SITES, fields=_NUMBERS),
    Entry(
        "vegan::fisher.alpha",
        "abundance.fisher_alpha({x})",
        args=_SITES,
        fields=[Field(both=flat, tolerance=ROOT)],
        corrections=[
            Correction(
                "R reports the bound of its search where alpha is infinite",
                lambda call, ours: agrees_where_finite(ours, call.result, 1e-4),
            )
        ],
    ),
    *(
        Entry(
            "vegan::renyi",
            python,
            args={"hill": only(hill)},
            defaults={"scales": _RENYI_SCALES, "hill": False},
            fields=_NUMBERS,
        )
        for hill, python in (
            (True, "abundance.hill_numbers({x}, {scales})"),
            (False, "np.log(abundance.hill_numbers({x}, {scales}))"),
        )
    ),
    Entry(
        "vegan::estimateR",
        "abundance.richness({x})",
        on=("matrix", "data.frame", "numeric", "integer", "double"),
        fields=[
            Field(lambda call, r=r: call.result.loc[r], f"[{python!r}]", both=flat, name=r)  # type: ignore[misc]
            for r, python in {
                "S.obs": "observed",
                "S.chao1": "chao1",
                "se.chao1": "chao1_se",
                "S.ACE": "ace",
                "se.ACE": "ace_se",
            }.items()
        ],
        corrections=[
            Correction(
                "R's standard error of ACE is far below its spread", lambda *_: True, ["se.ACE"]
            ),
            Correction(
                "R has no ACE for a site with no rare species",
                lambda call, _: np.isnan(flat(call.result.loc["S.ACE"])).any(),
                ["S.ACE"],
            ),
        ],
    ),
    Entry(
        "vegan::rarefy",
        "abundance.rarefy({x}, {sample})",
        args={**_SITES, "se": only(False)},
        fields=[Field(both=flat, tolerance=Tolerance(rtol=1e-8, why="rounding in R's lchoose"))],
    ),
    Entry(
        "vegan::rarefy",
        "abundance.rarefy({x}, {sample}, se=True)",
        args={**_SITES, "se": only(True)},
        when=lambda call: np.ndim(call.args["sample"]) == 0,
        fields=[
            Field(
                lambda call: np.reshape(flat(call.result), (2, -1)).T,
                "[['estimate', 'std_error']]",
                Tolerance(rtol=1e-6, atol=1e-5, why="cancellation in R's variance"),
                both=flat,
            )
        ],
    ),
    Entry(
        "vegan::rarecurve",
        "abundance.rarecurve({x})",
        args={
            "tidy": only(False),
            **ignored(
                *["step", "sample", "xlab", "ylab", "label", "col", "lty", "lwd", "cex", "main"]
            ),
        },
        fields=[
            Field(
                _curves,
                ".table.groupby('site', sort=False)['estimate'].last()",
                both=flat,
                name="ends",
            )
        ],
        note="Only the curves' ends are compared, since their other points are not R's.",
    ),
    Entry("poilog::dpoilog", "abundance.dpoilog({n}, {mu}, {sig})", **_PROBABILITY),
    Entry("sads::dpoilog", "abundance.dpoilog({x}, {mu}, {sig})", args=same("log"), **_PROBABILITY),
    Entry(
        "sads::ppoilog",
        "abundance.ppoilog({q}, {mu}, {sig})",
        args={**same("lower.tail"), "log.p": only(False)},
        fields=[Field(both=flat, tolerance=QUADRATURE)],
    ),
    Entry(
        "poilog::dbipoilog",
        "abundance.dbipoilog({n1}, {n2}, {mu1}, {mu2}, {sig1}, {sig2}, {rho})",
        fields=[Field(both=flat, tolerance=QUADRATURE)],
    ),
    Entry(
        "poilog::rpoilog",
        "abundance.rpoilog({S}, {mu}, {sig})",
        args={"nu": "nu", **_DRAWS},
        fields=[Field(both=flat, random=True, name="the counts")],
        seed=True,
    ),
    Entry(
        "poilog::rbipoilog",
        "abundance.rbipoilog({S}, {mu1}, {mu2}, {sig1}, {sig2}, {rho})",
        args={**same("nu1", "nu2"), **_DRAWS},
        fields=[Field(both=flat, random=True, name="the counts")],
        seed=True,
    ),
    Entry(
        "poilog::poilogMLE",
        "abundance.pam_fit({n}, 'lognorm', likelihood='conditional')",
        args=_SEARCH,
        fields=[
            Field("par$mu", ".params['mu']", OPTIMISER),
            Field("par$sig", ".params['sigma2'] ** 0.5", OPTIMISER),
            Field("logLval", ".loglik", LIKELIHOOD),
        ],
        corrections=[Correction("R's optimiser stops short of the maximum", _is_likelier)],
        returns="PamFit",
    ),
    Entry(
        "poilog::bipoilogMLE",
        "abundance.bipoilog_fit({n1}, {n2})",
        args={"n1": _pair, **_SEARCH},
        fields=[
            Field("par", ".params", OPTIMISER, both=flat),
            Field("logLval", ".loglik", LIKELIHOOD),
        ],
        corrections=[Correction("R's optimiser stops short of the maximum", _is_higher)],
        returns="BipoilogFit",
    ),
    *(_fit(f"sads::fit{sad}", model) for sad, model in _SADS.items()),
    *(_fit("sads::fitsad", model, sad) for sad, model in _SADS.items()),
    Entry(
        "sads::octavpred",
        "{object}.octaves()['expected']",
        args={"object": FIT},
        fields=[Field(_octaves, "", OPTIMISER, both=flat, name="Freq")],
    ),
    Entry(
        "vegan::fisherfit",
        "abundance.pam_fit({x}, 'logseries')",
        args={"x": column()},
        fields=[Field("estimate", ".params['alpha']", ROOT)],
    ),
]
