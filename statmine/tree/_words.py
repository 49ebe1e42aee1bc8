"""A tree in words: R's print, printcp and summary, and rules."""

import html
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.printing import format_number, format_numbers, matrix_text, named_text
from statmine._core.result import Result, frozen
from statmine._trees.conditions import branch_conditions, path_texts
from statmine.tree._methods.base import aligned
from statmine.tree._tables import LEAF

if TYPE_CHECKING:
    from statmine.tree._tree import Tree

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


def branch_labels(tree: "Tree", digits: int) -> list[str]:
    """The condition that leads to each node, as R words it."""
    return ["root", *(condition.r_text(digits) for condition in branch_conditions(tree))]


def _size_line(tree: "Tree") -> str:
    dropped = len(tree._training.kept) - tree.n_obs
    if not dropped:
        return f"n= {tree.n_obs} "
    noun = "observation" if dropped == 1 else "observations"
    return f"n={tree.n_obs} ({dropped} {noun} deleted due to missingness)"


def tree_text(tree: "Tree", digits: int) -> str:
    structure, method = tree._structure, tree._method
    width = len(str(structure.nodes["number"].max()))
    lines = [
        f"{'  ' * depth}{node['number']:{width}}) {label} {node['n']} {risk} {value} "
        + (" " if inner else "*")
        for node, depth, inner, label, risk, value in zip(
            structure.nodes,
            structure.depths,
            structure.inner,
            branch_labels(tree, digits),
            aligned(structure.nodes["risk"], digits),
            method.printed(structure.values, digits),
            strict=True,
        )
    ]
    legend = f"node), split, n, {method.legend}\n      * denotes terminal node"
    return "\n".join([_size_line(tree), "", legend, "", *lines])


def _cp_table(tree: "Tree", digits: int) -> str:
    table = tree._subtrees
    names = ["CP", "nsplit", "rel error", "xerror", "xstd"][: table.shape[1]]
    columns = [format_numbers(column, digits) for column in table.T]
    return matrix_text(columns, range(1, len(table) + 1), names)


def cp_text(tree: "Tree", digits: int) -> str:
    root = tree._structure.nodes[0]
    used = sorted(set(tree.frame["var"]) - {LEAF})
    risk, mean = (
        format_number(root["risk"], digits),
        format_number(root["risk"] / root["n"], digits),
    )
    return (
        f"\n{tree._method.title}:\n{tree.formula}\n\n"
        f"Variables actually used in tree construction:\n{' '.join(used) or 'none'}\n\n"
        f"Root node error: {risk}/{root['n']} = {mean}\n\n"
        f"{_size_line(tree)}\n\n{_cp_table(tree, digits)}"
    )


def summary(tree: "Tree", cp: float, digits: int) -> Report:
    parts = [f"{tree._method.title}: {tree.formula}\n  {_size_line(tree)}", _cp_table(tree, digits)]
    importance = tree.variable_importance
    if len(importance):
        percent = (100 * importance / importance.sum()).round()
        percent = percent[percent > 0]
        parts.append("Variable importance\n" + named_text(format_numbers(percent), percent.index))
    structure, splits = tree._structure, tree.splits
    nodes, words = structure.nodes, _split_words(splits, digits)
    rows = list(splits.assign(words=words).rename(columns={"count": "rows"}).itertuples())
    shown = np.flatnonzero(np.append(True, nodes["complexity"][structure.parents[1:]] > cp))
    shown = shown[np.argsort(nodes["number"][shown])]
    described = tree._method.describe(nodes[shown], structure.values[shown], digits)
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


def _split_words(splits: pd.DataFrame, digits: int) -> list[str]:
    cuts = [f"< {aligned([cut], digits)[0]}" for cut in splits["index"]]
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


def rules(tree: "Tree", digits: int) -> Report:
    structure = tree._structure
    leaves = np.flatnonzero(~structure.inner)
    nodes = structure.nodes[leaves]
    columns = {
        "prediction": tree._method.in_words(structure.values[leaves], digits),
        "n": nodes["n"],
        "cover": nodes["weight"] / structure.nodes["weight"][0],
        "rule": path_texts(structure.parents, branch_conditions(tree), leaves, digits),
    }
    table = pd.DataFrame(columns, pd.Index(nodes["number"], name="node"))
    width, number_width = max(map(len, columns["prediction"])), len(str(nodes["number"].max()))
    lines = [
        f"{row.Index:{number_width}}) {row.prediction:{width}} {row.cover:4.0%} "
        + (f"when {row.rule}" if row.rule else "always")
        for row in table.itertuples()
    ]
    return Report("\n".join(lines), table)
