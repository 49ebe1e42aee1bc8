"""Monte Carlo tests on random tables with fixed margins."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel
from statmine._core.options import check_integer
from statmine._core.progress import counted
from statmine._core.threads import spans
from statmine.rng import RRandom, Seed, as_random
from statmine.stats._tails import refuse_unused

DEFAULT_REPLICATES = 2000
CELLS_AT_ONCE = 1 << 20


class MonteCarlo:
    """`replicates` draws from one stream."""

    def __init__(self, replicates: int, random: RRandom) -> None:
        self.replicates, self.random = replicates, random
        self.title = f" with simulated p-value (based on {replicates} replicates)"

    def tables(self, rows: Integers, columns: Integers) -> Iterator[Integers]:
        """Stacks of the tables that R's ``r2dtable`` draws."""
        rows, columns = rows.astype(np.int64), columns.astype(np.int64)
        free, spare = (len(rows) - 1) * (len(columns) - 1), np.empty(0)
        stacks = spans(self.replicates, CELLS_AT_ONCE // (len(rows) * len(columns)))
        for start, stop in counted(stacks, len(stacks), "Simulating"):
            tables = np.zeros((stop - start, len(rows), len(columns)), np.int64)
            uniforms = np.append(spare, self.random.runif(max(len(tables) * free - len(spare), 0)))
            spare = uniforms[_fill(tables, rows, columns, uniforms) :]
            yield tables

    def p_value(
        self, observed: Integers, draws: Iterable[Integers], score: Callable[[Integers], Floats]
    ) -> float:
        """Hope's (1968) share of scores at least as large. The observed one counts as a draw."""
        least = score(observed[None])[0]
        least -= 64 * np.spacing(abs(least))  # equal scores may be summed in different orders
        return (1 + sum(int((score(draw) >= least).sum()) for draw in draws)) / (
            1 + self.replicates
        )


def monte_carlo(simulate: bool, b: int, seed: Seed) -> MonteCarlo | None:
    if simulate:
        return MonteCarlo(check_integer(b, "b", 1), as_random(seed))
    refuse_unused(
        "without `simulate_p_value=True`", b=b != DEFAULT_REPLICATES, seed=seed is not None
    )
    return None


@kernel
def _fill(tables: Integers, rows: Integers, columns: Integers, uniforms: Floats) -> int:
    """Patefield's (1981) method: each cell given the earlier ones. Returns the uniforms used."""
    used, left = 0, columns.copy()
    for table in tables:
        for j in range(len(columns)):
            left[j] = columns[j]
        for i in range(len(rows)):
            wanted, pool = rows[i], left.sum()
            for j in range(len(columns)):
                if i == len(rows) - 1 or j == len(columns) - 1:
                    table[i, j] = min(wanted, left[j])
                elif pool:
                    table[i, j] = _hypergeometric(uniforms[used], wanted, left[j], pool - left[j])
                    used += 1
                wanted -= table[i, j]
                pool -= left[j]
                left[j] -= table[i, j]
    return used


@kernel
def _hypergeometric(uniform: float, drawn: int, white: int, black: int) -> int:
    """By inversion, taking the values in turn above and below the mean."""
    up = down = int(drawn * (white / (white + black)) + 0.5)
    log_chance = _log_choose(white, up) + _log_choose(black, drawn - up)
    total = rising = falling = math.exp(log_chance - _log_choose(white + black, drawn))
    latest = up
    while total < uniform and rising + falling > 0:
        rising *= (white - up) / (up + 1) * (drawn - up) / (black - drawn + up + 1)
        if rising > 0:
            up += 1
            latest, total = up, total + rising
        falling *= down / (white - down + 1) * (black - drawn + down) / (drawn - down + 1)
        if falling > 0 and total < uniform:
            down -= 1
            latest, total = down, total + falling
    return latest


@kernel
def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1.0) - math.lgamma(k + 1.0) - math.lgamma(n - k + 1.0)
