"""A node's ranked list of splits, built in place at the end of the store."""

from typing import Any

from statmine._core.compiled import kernel
from statmine._trees.engine.layout import STAY, Records, Sides


@kernel
def start_candidate(
    candidate: Any, variable: int, levels: int, level_sides: Sides, tally: Any
) -> Sides:
    """Clear the candidate, and return room for the sides of its levels."""
    candidate.variable, candidate.count, candidate.adj = variable, 0, 0.0
    candidate.cut, candidate.margin, candidate.low_side = 0.0, 0.0, STAY
    candidate.levels = tally.level_sides if levels else -1
    sides = level_sides[tally.level_sides : tally.level_sides + levels]
    for level in range(levels):
        sides[level] = STAY
    return sides


@kernel
def offer(candidate: Any, levels: int, ranked: Records, count: int, tally: Any) -> int:
    """Enter the candidate after its equals, if there is a place. Returns the new count."""
    place = count
    while place and ranked[place - 1].improve < candidate.improve:
        if place < len(ranked):
            ranked[place] = ranked[place - 1]
        place -= 1
    if place < len(ranked):
        ranked[place] = candidate
        tally.level_sides += levels
    return min(count + 1, len(ranked))
