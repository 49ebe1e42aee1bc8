"""iNEXT, and vegan's accumulation curves, species pools and random rarefaction."""

from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field, NotCovered
from r_compat._map._rules import FIT, choice, converted, ignored, only, same, unsupported
from r_compat._map._tables import flat

EXACT = Tolerance(rtol=1e-8, atol=1e-9, why="rounding in R's binomial coefficients")
SEVEN_DIGITS = Tolerance(rtol=1e-6, why="R's Simpson asymptote of incidence data has 7 digits")
SEARCH = Tolerance(rtol=1e-4, why="where R's search for the size of a coverage stops")
THREE_DECIMALS = Tolerance(atol=5.001e-4, why="R rounds to 3 decimals")
FOUR_DECIMALS = Tolerance(atol=5.001e-5, why="R rounds to 4 decimals")
VARIANCE = Tolerance(rtol=1e-8, atol=1e-6, why="cancellation in R's variance")
# Marking these as random also says that nothing else is, so any other difference is reported.
_BANDS = Field(
    lambda call: call.result if call.state is not None else None, name="the intervals", random=True
)
_DIVERSITIES = ["Species richness", "Shannon diversity", "Simpson diversity"]


def _assemblages(name: str, value: Any, call: Call) -> dict[str, Any]:
    """iNEXT's tables have a row for each species."""
    is_raw = call.args.get("datatype") == "incidence_raw"
    is_table = not isinstance(value, dict | list) and np.ndim(value) == 2
    return {name: value} | ({"species": "rows"} if is_raw or is_table else {})


def _orders(name: str, value: Any, call: Call) -> dict[str, Any]:
    if not np.isin(value, [0, 1, 2]).all():
        raise unsupported(name, call)
    return {name: np.asarray(value, int).tolist()}


def _replicates(name: str, value: Any, call: Call) -> dict[str, Any]:
    count = call.args.get("nboot", 50) if call.args.get("se", True) else 0
    return {"nboot": int(count) if count > 1 else 0}


def _unless_sizes(name: str, value: Any, call: Call) -> dict[str, Any]:
    """R's `size` wins over `endpoint` and `knots`, where statmine refuses both at once."""
    return {} if "size" in call.args else {name: value}


def _in_order(table: pd.DataFrame) -> pd.DataFrame:
    """By site as given, then by order and size, as statmine has them."""
    size = "m" if "m" in table else "t"
    sites = pd.factorize(table["Assemblage"])[0]
    return table.iloc[np.lexsort([table[size], table["Order.q"], sites])]


def _curves(result: Any, column: str) -> Any:
    return _in_order(result["iNextEst"]["size_based"])[column]


def _asymptotes(result: Any, column: str) -> Any:
    table = result["AsyEst"]
    if "Assemblage" not in table:  # one site
        return table[column]
    rows = pd.MultiIndex.from_product([result["DataInfo"]["Assemblage"], _DIVERSITIES])
    return table.set_index(["Assemblage", "Diversity"]).loc[rows, column]


def _is_incidence(call: Call) -> bool:
    return call.args.get("datatype", "abundance") != "abundance"


def _cancels(call: Call, curves: Any) -> bool:
    """R's entropy loses a digit for every two times that doubletons outnumber singletons."""
    info = curves.data_info
    return bool(((info["f1"] > 0) & (info["f2"] > 7 * info["f1"])).any())


def _asymptotic_index(r: str, order: int, transform: bool, template: str) -> Entry:
    # For incidence data, `ChaoSimpson` has another estimator than the one in `iNEXT`.
    kinds = {"datatype": choice(None, ["abundance"])} if order == 2 else {}
    rows = f"abundance.inext({{x}}, nboot=0, knots=2, **).asymptotic.query('q == {order}')"
    return Entry(
        r,
        template.format(f"{rows}[['observed', 'estimate']]"),
        args={**_DATA, **kinds, "transform": only(transform), **ignored("conf", "B")},
        defaults={"transform": False},
        when=lambda call: bool(call.args.get("transform", False)) == transform,
        fields=[Field(lambda call: call.result.iloc[:, :2], "", THREE_DECIMALS, both=flat), _BANDS],
    )


def _permutations(name: str, value: Any, call: Call) -> dict[str, Any]:
    if not isinstance(value, int | float):
        raise unsupported(name, call)
    return {name: int(value)} if _is_random(call) else {}


def _is_random(call: Call) -> bool:
    return call.result["method"] == "random"


def _random_sites(name: str, value: Any, call: Call) -> dict[str, Any]:
    if len(value) <= 7:
        raise NotCovered("With seven sites or fewer, R chooses among a list of all their orders.")
    return {name: value}


def _unconditioned(name: str, value: Any, call: Call) -> dict[str, Any]:
    applies = call.result["method"] == "exact" and not call.args.get("conditioned", True)
    return {name: value} if applies else {}


_DATA: dict[str, Any] = {
    "x": _assemblages,
    "datatype": choice(None, ["abundance", "incidence_freq", "incidence_raw"]),
}
_ACCUMULATION: dict[str, Any] = {
    "method": choice(None, ["exact", "random", "collector", "coleman", "rarefaction"]),
    "permutations": _permutations,
    "conditioned": _unconditioned,
    "gamma": _unconditioned,
}

ENTRIES = [
    Entry(
        "iNEXT::iNEXT",
        "abundance.inext({x})",
        args={
            **_DATA,
            **same("size", "conf"),
            "q": _orders,
            **dict.fromkeys(["endpoint", "knots"], _unless_sizes),
            **dict.fromkeys(["se", "nboot"], _replicates),
        },
        fields=[
            *(
                Field(lambda call, r=r: _curves(call.result, r), ours, EXACT, both=flat, name=r)  # type: ignore[misc]
                for r, ours in [("qD", ".size_based.estimate"), ("SC", ".size_based.coverage")]
            ),
            *(
                Field(
                    lambda call: _asymptotes(call.result, "Estimator"),
                    ".asymptotic.estimate",
                    SEVEN_DIGITS if incidence else EXACT,
                    both=flat,
                    name="AsyEst",
                    when=lambda call, incidence=incidence: _is_incidence(call) == incidence,  # type: ignore[misc]
                )
                for incidence in (False, True)
            ),
            _BANDS,
        ],
        corrections=[
            Correction("R's asymptotic entropy cancels here", _cancels, ["qD", "AsyEst"]),
        ],
        returns="Inext",
    ),
    Entry(
        "iNEXT::ggiNEXT",
        "{x}.plot()",
        on="iNEXT",
        args={
            "x": FIT,
            "type": converted(None, int),
            "se": "se",
            **ignored("facet.var", "color.var", "grey"),
        },
        shows="x",
        fields=[
            Field(
                lambda call: _curves(call.args["x"], "SC"),
                ".size_based.coverage",
                EXACT,
                both=flat,
                name="SC",
            )
        ],
        note="The curves are compared, not the picture. For facets, draw each `q` on its own `ax`.",
    ),
    *(
        Entry(
            "iNEXT::estimateD",
            "abundance.estimate_d({x})",
            args={
                **_DATA,
                **same("level", "conf"),
                "q": _orders,
                "base": choice(None, ["size", "coverage"]),
                "nboot": _replicates,
            },
            when=lambda call, base=base: base.startswith(call.args.get("base", "size")),  # type: ignore[misc]
            fields=[
                Field(
                    lambda call: _in_order(call.result)[["qD", "SC"]],
                    "[['estimate', 'coverage']]",
                    tolerance,
                    both=flat,
                    name="qD and SC",
                ),
                _BANDS,
            ],
        )
        for base, tolerance in (("size", EXACT), ("coverage", SEARCH))
    ),
    Entry(
        "iNEXT::DataInfo",
        "abundance.inext({x}, nboot=0, knots=2, **).data_info",
        args=_DATA,
        fields=[
            Field("SC", "['coverage']", FOUR_DECIMALS, both=flat),
            Field(
                lambda call: call.result.drop(columns=["Assemblage", "SC"]),
                ".drop(columns='coverage')",
                both=flat,
                name="the counts",
            ),
        ],
    ),
    Entry(
        "iNEXT::ChaoRichness",
        "abundance.chao_richness({x})",
        args={**_DATA, "conf": "conf"},
        fields=[Field(tolerance=THREE_DECIMALS, both=flat)],
    ),
    _asymptotic_index("iNEXT::ChaoShannon", 1, False, "np.log({})"),
    _asymptotic_index("iNEXT::ChaoShannon", 1, True, "{}"),
    _asymptotic_index("iNEXT::ChaoSimpson", 2, False, "1 - 1 / {}"),
    _asymptotic_index("iNEXT::ChaoSimpson", 2, True, "{}"),
    Entry(
        "vegan::specaccum",
        "abundance.specaccum({comm})",
        args={**_ACCUMULATION, "comm": _random_sites},
        when=_is_random,
        fields=[Field(part, both=flat, random=True) for part in ("richness", "sd", "perm")],
        seed=True,
    ),
    Entry(
        "vegan::specaccum",
        "abundance.specaccum({comm})",
        args=_ACCUMULATION,
        fields=[
            Field("sites", both=flat),
            Field("richness", tolerance=EXACT, both=flat),
            Field("sd", tolerance=VARIANCE, both=lambda sd: np.nan_to_num(flat(sd))),
        ],
        returns="Accumulation",
    ),
    Entry(
        "vegan::specpool",
        "abundance.specpool({x})",
        args=same("pool", "smallsample"),
        fields=[Field(both=flat, tolerance=EXACT)],
    ),
    Entry(
        "vegan::rrarefy",
        "abundance.rrarefy({x}, {sample})",
        fields=[Field(both=flat, random=True, name="the counts")],
        seed=True,
    ),
]
