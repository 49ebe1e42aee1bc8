"""Nodes chosen by their numbers: the way to them, and the tree that ends at them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Integers
from statmine._core.errors import InputError, listing
from statmine._core.options import as_list, check_integer
from statmine._trees.fit import Fit
from statmine.tree._words import branch_labels


def positions(fit: Fit, nodes: int | Column) -> Integers:
    known = fit.structure.nodes["number"]
    wanted = [check_integer(node, "nodes", 1) for node in as_list(nodes)]
    found = pd.Index(known).get_indexer(pd.Index(wanted))
    if absent := [node for node, at in zip(wanted, found, strict=True) if at < 0]:
        there = listing(np.sort(known).tolist(), most=12)
        raise InputError(f"The tree has no node {listing(absent)}. Its nodes are {there}.")
    return found


def paths(fit: Fit, chosen: Integers, digits: int) -> dict[int, list[str]]:
    numbers = fit.structure.nodes["number"].tolist()
    labels = dict(zip(numbers, branch_labels(fit, digits), strict=True))
    return {
        node: [labels[node >> up] for up in reversed(range(node.bit_length()))]
        for node in (numbers[at] for at in chosen)
    }


def snipped(fit: Fit, chosen: Integers) -> Fit:
    """It is pruned as if the chosen nodes, and all below them, had no complexity."""
    structure = fit.structure
    ends = np.isin(np.arange(len(structure.nodes)), chosen)
    for _ in range(structure.depths.max()):
        ends |= ends[structure.parents]
    marked = structure.nodes.copy()
    marked["complexity"] = ~ends
    smaller, fallbacks = replace(structure, nodes=marked).pruned(0.0)
    kept = fallbacks.searchsorted(np.arange(len(smaller.nodes)))
    smaller.nodes["complexity"] = structure.nodes["complexity"][kept]
    training = replace(fit.training, where=fallbacks[fit.training.where])
    return replace(fit, structure=smaller, training=training)
