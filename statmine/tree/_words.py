"""A tree in words: R's print, printcp and summary, and rules."""

import html
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.printing import format_number, format_numbers, matrix_text, named_text
from statmine._core.result import Result, frozen
from statmine._trees.conditions import path_texts
from statmine._trees.fit import Fit
from statmine._trees.methods.base import aligned
from statmine.tree._tables import LEAF, frame, importance, splits_of

_LONGEST_PADDED = 24  # R aligns a node's splits unless one is longer


@frozen
class Report(Result):
    """Text to read, with its facts as a table."""

    text: str
    table: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def _text(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.text)}</pre>"


def branch_labels(fit: Fit, digits: int) -> list[str]:
    """The condition that leads to each node, as R words it."""
    return ["root", *(condition.r_text(digits) for condition in fit.conditions())]


def size_line(fit: Fit) -> str:
    used = len(fit.training.index)
    dropped = len(fit.training.kept) - used
    if not dropped:
        return f"n= {used} "
    noun = "observation" if dropped == 1 else "observations"
    return f"n={used} ({dropped} {noun} deleted due to missingness)"


def why_no_split(fit: Fit) -> list[str]:
    """A line for a tree that is only a root, and none for any other."""
    if len(fit.structure.nodes) > 1:
        return []
    root, control = fit.structure.nodes[0], fit.control
    if root["risk"] == 0:
        reason = "the root has no error to reduce"
    elif root["n"] < control.minsplit:
        reason = f"n is below minsplit={control.minsplit}"
    elif root["n"] < 2 * control.minbucket:
        reason = f"n is too small for two leaves of minbucket={control.minbucket}"
    elif control.maxdepth == 0:
        reason = "maxdepth is 0"
    elif len(fit.subtrees) > 1:
        reason = "the root was snipped"
    elif root["complexity"] > control.cp:
        reason = f"the tree was pruned at cp={fit.subtrees[-1, 0]:.4g}"
    else:
        reason = (
            f"none with minbucket={control.minbucket} rows on each side "
            f"lowers the relative error by more than cp={control.cp:g}"
        )
    return [f"No split: {reason}."]


def tree_text(fit: Fit, digits: int) -> str:
    structure, method = fit.structure, fit.method
    width = len(str(structure.nodes["number"].max()))
    lines = [
        f"{'  ' * depth}{node['number']:{width}}) {label} {node['n']} {risk} {value} "
        + (" " if inner else "*")
        for node, depth, inner, label, risk, value in zip(
            structure.nodes,
            structure.depths,
            structure.inner,
            branch_labels(fit, digits),
            aligned(structure.nodes["risk"], digits),
            method.printed(structure.values, digits),
            strict=True,
        )
    ]
    legend = f"node), split, n, {method.legend}\n      * denotes terminal node"
    return "\n".join([size_line(fit), "", legend, "", *lines, *why_no_split(fit)])


def _cp_table(fit: Fit, digits: int) -> str:
    table = fit.subtrees
    names = ["CP", "nsplit", "rel error", "xerror", "xstd"][: table.shape[1]]
    columns = [format_numbers(column, digits) for column in table.T]
    return "\n".join([matrix_text(columns, range(1, len(table) + 1), names), *why_no_split(fit)])


def cp_text(fit: Fit, digits: int) -> str:
    root = fit.structure.nodes[0]
    used = sorted(set(frame(fit)["var"]) - {LEAF})
    risk, mean = (
        format_number(root["risk"], digits),
        format_number(root["risk"] / root["n"], digits),
    )
    return (
        f"\n{fit.method.title}:\n{fit.formula}\n\n"
        f"Variables actually used in tree construction:\n{' '.join(used) or 'none'}\n\n"
        f"Root node error: {risk}/{root['n']} = {mean}\n\n"
        f"{size_line(fit)}\n\n{_cp_table(fit, digits)}"
    )


def summary(fit: Fit, cp: float, digits: int) -> Report:
    parts = [f"{fit.method.title}: {fit.formula}\n  {size_line(fit)}", _cp_table(fit, digits)]
    if len(credit := importance(fit)):
        percent = (100 * credit / credit.sum()).round()
        percent = percent[percent > 0]
        parts.append("Variable importance\n" + named_text(format_numbers(percent), percent.index))
    structure, splits = fit.structure, splits_of(fit)
    nodes, words = structure.nodes, _split_words(fit, splits, digits)
    rows = list(splits.assign(words=words).rename(columns={"count": "rows"}).itertuples())
    shown = np.flatnonzero(np.append(True, nodes["complexity"][structure.parents[1:]] > cp))
    shown = shown[np.argsort(nodes["number"][shown])]
    described = fit.method.describe(nodes[shown], structure.values[shown], digits)
    for at, description in zip(shown, described, strict=True):
        node = nodes[at]
        heading = f"Node number {node['number']}: {node['n']} observations"
        if not structure.inner[at] or node["complexity"] < cp:
            parts.append(f"{heading}\n{description}")
            continue
        heading += f",    complexity param={aligned([node['complexity']], digits)[0]}"
        left, right = nodes[at + 1], nodes[structure.rights[at]]
        lines = [heading, description, _children_line(node, left, right)]
        parts.append("\n".join(lines + _split_lines(node, rows, digits)))
    return Report("\n\n".join(parts), splits)


def _split_words(fit: Fit, splits: pd.DataFrame, digits: int) -> list[str]:
    cuts = [
        f"< {cut.as_time() or aligned([cut.value], cut.digits(digits))[0]}"
        for cut in map(fit.cut, fit.structure.splits)
    ]
    width = max(
        (len(cut) for cut, sides in zip(cuts, splits["sides"], strict=True) if not sides), default=0
    )
    return [
        f"splits as  {sides},"
        if sides
        else f"{cut:{width}} to the {'left, ' if ncat < 0 else 'right,'}"
        for cut, sides, ncat in zip(cuts, splits["sides"], splits["ncat"], strict=True)
    ]


def _children_line(node: Any, left: Any, right: Any) -> str:
    line = f"  left son={left['number']} ({left['n']} obs) "
    line += f"right son={right['number']} ({right['n']} obs)"
    if stayed := node["n"] - left["n"] - right["n"]:
        line += f", {stayed} " + ("observation remains" if stayed == 1 else "observations remain")
    return line


def _split_lines(node: Any, rows: list[Any], digits: int) -> list[str]:
    middle = node["first_split"] + 1 + node["competitors"]
    primaries, surrogates = (
        rows[node["first_split"] : middle],
        rows[middle : middle + node["surrogates"]],
    )
    improvements = aligned([split.improve for split in primaries], digits)
    lines = ["  Primary splits:"]
    for split, start, improve in zip(primaries, _line_starts(primaries), improvements, strict=True):
        lines.append(f"{start} improve={improve}, ({node['n'] - split.rows} missing)")
    if surrogates:
        lines.append("  Surrogate splits:")
        agreements = format_numbers(round(split.improve, 3) for split in surrogates)
        adjusted = format_numbers(round(split.adj, 3) for split in surrogates)
        for split, start, agree, adj in zip(
            surrogates, _line_starts(surrogates), agreements, adjusted, strict=True
        ):
            lines.append(f"{start} agree={agree}, adj={adj}, ({split.rows} split)")
    return lines


def _line_starts(splits: list[Any]) -> list[str]:
    name_width = max(len(split.var) for split in splits)
    width = max(len(split.words) for split in splits)
    width = width if width <= _LONGEST_PADDED else 0
    return [f"      {split.var:{name_width}} {split.words:{width}}" for split in splits]


def rules(fit: Fit, digits: int) -> Report:
    structure = fit.structure
    leaves = np.flatnonzero(~structure.inner)
    nodes = structure.nodes[leaves]
    columns = {
        "prediction": fit.method.in_words(structure.values[leaves], digits),
        "n": nodes["n"],
        "cover": nodes["weight"] / structure.nodes["weight"][0],
        "rule": path_texts(structure.parents, fit.conditions(), leaves, digits),
    }
    table = pd.DataFrame(columns, pd.Index(nodes["number"], name="node"))
    width, number_width = max(map(len, columns["prediction"])), len(str(nodes["number"].max()))
    lines = [
        f"{row.Index:{number_width}}) {row.prediction:{width}} {row.cover:4.0%} "
        + (f"when {row.rule}" if row.rule else "always")
        for row in table.itertuples()
    ]
    return Report("\n".join(lines), table)
