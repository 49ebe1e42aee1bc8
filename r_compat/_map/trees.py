"""rpart and its methods, rpart.plot, and caret's importance of a tree."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field
from r_compat._map import _tree_faults as faults
from r_compat._map._entry import Rule
from r_compat._map._rules import (
    FIT,
    choice,
    converted,
    flag,
    ignored,
    only,
    rows_of_data,
    same,
    selected_rows,
    spread,
    unsupported,
    vector,
    written,
)

SUMS = Tolerance(rtol=1e-8, atol=1e-10, why="rounding in long sums")
CONTROL = {
    "cp": 0.01,
    "minsplit": 20,
    "minbucket": None,
    "maxcompete": 4,
    "maxsurrogate": 5,
    "usesurrogate": 2,
    "surrogatestyle": 0,
    "maxdepth": 30,
    "xval": 10,
}


def _control(name: str, value: Any, call: Call) -> dict[str, Any]:
    """The fit says what R made of the list and its dots together. Defaults are left out."""
    spread(same(*CONTROL))(name, value, call)  # refuses an item that is unknown
    found = {key: call.result["control"][key] for key in CONTROL}
    usual = CONTROL | {"minbucket": round(found["minsplit"] / 3)}
    if found["minbucket"] != usual["minbucket"]:
        del usual["minsplit"]
    return {key: x for key, x in found.items() if np.ndim(x) or x != usual.get(key)}


def _in_dots(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {} if "control" in call.args else {name: value}


def weights(name: str, value: Any, call: Call) -> dict[str, Any]:
    values = np.asarray(value)
    return {name: values[selected_rows(call)] if "subset" in call.args else values}


def _loss(name: str, value: Any, call: Call) -> dict[str, Any]:
    """R reads it by position, whatever its labels."""
    size = round(np.size(value) ** 0.5)
    return {name: np.reshape(value, (size, size), order="F").tolist()}


def parms(name: str, value: Any, call: Call) -> dict[str, Any]:
    if not isinstance(value, Mapping | pd.Series):
        return {"shrink": value} if np.ndim(value) == 0 else spread({})(name, value, call)
    rules = {
        "prior": converted(None, np.asarray),
        "loss": _loss,
        "split": choice(None, ["gini", "information"]),
        "shrink": "shrink",
        "method": choice("xval_error", ["deviance", "sqrt"]),
    }
    found = spread(rules)(name, dict(value), call)  # type: ignore[arg-type]
    return {} if call.result["method"] == "anova" else found


def _method(name: str, value: Any, call: Call) -> dict[str, Any]:
    if not isinstance(value, str):
        raise unsupported(name, call)
    return choice(None, ["anova", "class", "poisson", "exp"])(name, value, call)


def na_action(words: Mapping[str, str | None]) -> Rule:
    """R's functions by name, each with statmine's word, or None for its default."""

    def rule(name: str, value: Any, call: Call) -> dict[str, Any]:
        written(*words)(name, value, call)
        word = words[call.texts[name].rpartition("::")[2] or value]
        return {} if word is None else {"na_action": word}

    return rule


_ARGUMENTS = {
    "weights": weights,
    "subset": rows_of_data,
    "na.action": na_action({"na.rpart": None, "na.omit": "omit", "na.fail": "fail"}),
    "method": _method,
    "parms": parms,
    "control": _control,
    "cost": vector(),
    **dict.fromkeys(CONTROL, _in_dots),
    **ignored("model", "x", "y"),
}


def _unquoted(names: Any) -> Any:
    return np.array([str(name).replace("`", "") for name in names], object)


def by_variable(values: Any) -> Any:
    return pd.Series(np.ravel(values), _unquoted(getattr(values, "index", ())))


def _cp_table(argument: str = "") -> list[Field]:
    """Of the result, or of the tree in `argument`."""

    def column(r: str, python: str) -> Field:
        def values(call: Call) -> Any:
            return (call.args[argument] if argument else call.result)["cptable"].get(r)

        return Field(
            values, f".cptable[{python!r}]", SUMS, name=r, labels=False, random=r[0] == "x"
        )

    names = ("CP", "nsplit", "rel error", "xerror", "xstd")
    return [column(name, name.lower().replace(" ", "_")) for name in names]


def _where(call: Call) -> Any:
    return faults.nodes(call.result)[np.asarray(call.result["where"]) - 1]


def _cuts(splits: pd.DataFrame) -> Any:
    return splits["index"].where(splits["ncat"].abs() == 1).to_numpy()


TREE = [
    Field(lambda call: faults.nodes(call.result), ".frame.index.to_numpy()", name="nodes"),
    Field("frame$var", ".frame['var']", both=_unquoted),
    *(
        Field(f"frame${x}", f".frame[{x!r}]", SUMS, labels=False)
        for x in ("n", "wt", "dev", "yval")
    ),
    Field(
        lambda call: call.result["frame"].iloc[:, 9:].to_numpy(),
        ".frame.iloc[:, 8:].to_numpy()",
        SUMS,
        name="frame$yval2",
    ),
    Field(_where, ".where.to_numpy()", name="where"),
    Field(
        lambda call: _cuts(faults.primary_splits(call.result)),
        lambda tree: _cuts(tree.splits.query("role == 'primary'")),
        SUMS,
        name="cuts",
    ),
    *_cp_table(),
    Field("splits$improve", ".splits['improve']", SUMS, labels=False),
    Field("variable.importance", tolerance=SUMS, both=by_variable),
]
_SHOWN_NODES = [
    Field(lambda call: faults.nodes(call.args["x"]), ".frame.index.to_numpy()", name="nodes"),
    Field(lambda call: call.args["x"]["frame"]["yval"], ".frame['yval']", SUMS, labels=False),
]
PICTURE = "The figures behind the picture are compared, not the picture."
_STYLE = """under fallen.leaves varlen faclen roundint tweak clip.facs clip.right.labs snip
box.palette shadow.col main sub branch branch.lty box.col split.cex split.col split.font font col
uniform compress margin yesno under.cex cex.main legend.x legend.y leaf.round gap space border.col
xflip yflip Margin ycompress xcompress nn.cex trace split.box.col branch.type prefix suffix
""".split()  # noqa: SIM905
_STYLE += [
    f"{part}.{what}"
    for part in ("split", "nn", "under")
    for what in ("col", "cex", "font", "family", "box.col", "border.col", "round", "lwd", "suffix")
] + ["branch.col", "branch.lwd", "family", "lwd", "round", "split.prefix", "split.shadow.col"]
_TYPES = choice(None, ["vector", "prob", "class", "matrix"])


def _extra(name: str, value: Any, call: Call) -> dict[str, Any]:
    """rpart.plot lets any tree have the codes of classes, and shows the counts for them."""
    if isinstance(value, str):
        return {}
    most = {"class": 11, "anova": 1}.get(call.args["x"]["method"], 2)
    return {name: int(value) if value % 100 <= most else int(value) // 100 * 100 + 1}


def _same_but_for_digits(call: Call, paths: dict[int, list[str]]) -> bool:
    def alike(ours: str, theirs: str) -> bool:
        (head, cut), (r_head, r_cut) = (
            re.split(r"(?<=[<=]) ?(?!=)", x, maxsplit=1) for x in (ours, theirs)
        )
        if head != r_head or (head.endswith("=") and not head.endswith(">=")):
            return head == r_head and set(cut.split(",")) <= set(r_cut.split(","))
        return bool(np.isclose(float(cut), float(r_cut), rtol=5e-4, atol=0))

    pairs = zip(_steps(paths), _steps(call.result), strict=True)
    return all(ours == theirs or alike(ours, theirs) for ours, theirs in pairs)


def _steps(paths: Mapping[Any, Any]) -> list[str]:
    return [str(step).replace("`", "") for path in paths.values() for step in np.ravel(path)]


def _fitted_data(name: str, value: Any, call: Call) -> dict[str, Any]:
    fit = call.root
    if "data" not in fit.args:
        raise unsupported(name, call)
    data = rows_of_data(name, value, fit) if "subset" in fit.args else {"data": fit.args["data"]}
    return FIT(name, value, call) | data


ENTRIES = [
    Entry(
        "rpart::rpart",
        "tree.rpart({formula}, {data})",
        args=_ARGUMENTS,
        fields=TREE,
        corrections=faults.OF_A_FIT,
        seed=True,
        returns="Tree",
    ),
    Entry(
        ["rpart::prune", "rpart::prune.rpart"],
        "{tree}.prune({cp})",
        args={"tree": FIT, "cp": converted(None, lambda cp: float(np.ravel(cp)[0]))},
        fields=TREE,
        corrections=faults.OF_A_FIT,
    ),
    Entry(
        "rpart::snip.rpart",
        "{x}.snip({toss})",
        args={"x": FIT},
        fields=TREE,
        corrections=[
            Correction(
                "R's importance still counts the splits that were snipped off",
                lambda call, _: np.array_equal(
                    call.result["variable.importance"], call.args["x"]["variable.importance"]
                ),
                ["variable.importance"],
            ),
            *faults.OF_A_FIT,
        ],
    ),
    Entry(
        "rpart::path.rpart",
        "{tree}.path({nodes})",
        args={"tree": FIT, "pretty": only(0), **ignored("print.it")},
        fields=[Field(both=_steps)],
        corrections=[
            Correction(
                "R's conditions are rounded, or list levels that are gone", _same_but_for_digits
            )
        ],
    ),
    Entry(
        "rpart::rsq.rpart",
        "{x}.plot_rsq()",
        args={"x": FIT},
        shows="x",
        fields=_cp_table("x"),
        corrections=faults.OF_CROSS_VALIDATION,
        note=PICTURE,
    ),
    Entry(
        "stats::predict",
        "{object}.predict()",
        on="rpart::rpart",
        args={"object": FIT, "newdata": "newdata", "type": _TYPES, "na.action": written("na.pass")},
        fields=[Field(tolerance=SUMS, labels=False)],
        corrections=faults.OF_PREDICTIONS,
    ),
    Entry(
        ["stats::residuals", "stats::resid"],
        "{object}.residuals()",
        on="rpart::rpart",
        args={"object": FIT, "type": choice(None, ["usual", "pearson", "deviance"])},
        fields=[Field(tolerance=SUMS, labels=False)],
        corrections=faults.OF_RESIDUALS,
    ),
    Entry(
        "rpart::xpred.rpart",
        "{fit}.xpred({data})",
        args={"fit": _fitted_data, "xval": "xval", "cp": "cp", "return.all": only(False)},
        fields=[Field(tolerance=SUMS, both=np.asarray, random=True)],
        seed=True,
    ),
    Entry(
        "rpart::printcp",
        "{x}.printcp()",
        args={"x": FIT, "digits": "digits"},
        shows="x",
        fields=_cp_table("x"),
        corrections=faults.OF_CROSS_VALIDATION,
    ),
    Entry(
        "base::summary",
        "print({object}.summary(**))",
        on="rpart::rpart",
        args={"object": FIT, **same("cp", "digits")},
        shows="object",
        fields=TREE,
        corrections=faults.OF_A_FIT,
    ),
    Entry(
        "rpart::plotcp",
        "{x}.plot_cp()",
        args={"x": FIT, **ignored("minline", "lty", "col", "upper", "main")},
        shows="x",
        fields=_cp_table("x"),
        corrections=faults.OF_CROSS_VALIDATION,
        note=PICTURE,
    ),
    Entry(
        ["rpart.plot::rpart.plot", "rpart.plot::prp"],
        "{x}.plot()",
        args={
            "x": FIT,
            "extra": _extra,
            "nn": flag(),
            **same("type", "cex"),
            **ignored("digits", *_STYLE),
        },
        shows="x",
        fields=_SHOWN_NODES,
        note=f"{PICTURE} It has statmine's own style.",
    ),
    Entry(
        "rpart.plot::rpart.rules",
        "print({x}.rules())",
        args={"x": FIT, **ignored("style", "cover", "extra", "nn", "digits", "varorder", *_STYLE)},
        shows="x",
        fields=_SHOWN_NODES,
        note="The nodes and their predictions are compared, not the wording.",
    ),
    Entry(
        "caret::varImp",
        "{object}.var_imp()",
        on="caret::rpart",
        args={"object": FIT, **same("surrogates", "competes"), **ignored("scale")},
        fields=[Field(tolerance=SUMS, both=by_variable)],
        corrections=[Correction(faults.RUNNER_UP, faults.loses_the_runner_up)],
    ),
]
