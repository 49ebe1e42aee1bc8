"""A node's ranked list of splits, built in place at the end of the tree's splits."""

from typing import Any

from statmine._core.compiled import inner
from statmine._trees.engine.layout import STAY, Records, Sides


@inner
def start_candidate(candidate: Any, variable: int, level_sides: Sides, start: int) -> None:
    """Clear the candidate and the sides of its levels, which lie from `start` in the tree's."""
    candidate.variable, candidate.count, candidate.adj = variable, 0, 0.0
    candidate.cut, candidate.margin, candidate.low_side = 0.0, 0.0, STAY
    candidate.levels = start if len(level_sides) else -1
    for level in range(len(level_sides)):
        level_sides[level] = STAY


@inner
def rank_candidate(candidate: Any, levels: int, ranked: Records, count: int, counters: Any) -> int:
    """Enter the candidate after its equals, if there is a place. Returns the new count."""
    place = count
    while place and ranked[place - 1].improve < candidate.improve:
        if place < len(ranked):
            ranked[place] = ranked[place - 1]
        place -= 1
    if place < len(ranked):
        ranked[place] = candidate
        counters.level_sides += levels
    return min(count + 1, len(ranked))
