"""The loops that turn random bits into samples."""

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel


@kernel
def pick_below(
    words: Integers, limit: int, shrink: int, picks: Integers, coins: Floats
) -> tuple[int, int]:
    """Fill `picks` by rejection while `words` last. Returns the picks made and the words used.

    Unless `coins` is empty, it receives the uniform value that follows each pick.
    """
    made = used = bits = 0
    tossing = len(coins) > 0
    while 1 << bits < limit:
        bits += 1
    while made < len(picks) and used + bits // 16 + tossing < len(words):
        value = 0
        for _ in range(bits // 16 + 1):
            value = value << 16 | words[used] >> 16
            used += 1
        picks[made] = value = value & ((1 << bits) - 1)
        accepted = value < limit
        if tossing and accepted:
            coins[made] = words[used] * 2.0**-32
            used += 1
        made += accepted
        limit -= shrink * accepted
        if bits and 1 << (bits - 1) >= limit:
            bits -= 1
    return made, used


@kernel
def take_from_pool(picks: Integers, count: int) -> Integers:
    """Replace each pick by the item in that place of a pool, whose last item fills the gap."""
    pool = np.empty(count, np.int64)
    for item in range(count):
        pool[item] = item
    for turn in range(len(picks)):
        place = picks[turn]
        picks[turn] = pool[place]
        pool[place] = pool[count - 1 - turn]
    return picks


@kernel
def draw_and_remove(shares: Floats, uniforms: Floats) -> Integers:
    """Weighted draws without replacement, each found by descending a binary tree of sums."""
    leaves = 1
    while leaves < len(shares):
        leaves *= 2
    sums = np.zeros(2 * leaves)
    for item in range(len(shares)):
        sums[leaves + item] = shares[item]
    for node in range(leaves - 1, 0, -1):
        sums[node] = sums[2 * node] + sums[2 * node + 1]
    picks = np.empty(len(uniforms), np.int64)
    for turn in range(len(uniforms)):
        target, node = uniforms[turn] * sums[1], 1
        while node < leaves:
            node *= 2
            if target > sums[node] and sums[node + 1] > 0:
                target -= sums[node]
                node += 1
        picks[turn], sums[node] = node - leaves, 0.0
        while node > 1:
            node //= 2
            sums[node] = sums[2 * node] + sums[2 * node + 1]
    return picks


@kernel
def alias_table(shares: Floats) -> tuple[Floats, Integers]:
    """Walker's table: cell i yields i with chance `heights[i]`, and otherwise `aliases[i]`."""
    count = len(shares)
    heights, aliases, queue = np.empty(count), np.arange(count), np.empty(count, np.int64)
    short, tall = 0, count  # short cells queue from the front, tall ones from the back
    for cell in range(count):
        heights[cell] = shares[cell] * count
        if heights[cell] < 1:
            queue[short] = cell
            short += 1
        else:
            tall -= 1
            queue[tall] = cell
    for turn in range(count - 1 if short else 0):
        if tall == count:
            break
        cell, donor = queue[turn], queue[tall]
        aliases[cell] = donor
        heights[donor] += heights[cell] - 1
        tall += heights[donor] < 1
    return heights, aliases
