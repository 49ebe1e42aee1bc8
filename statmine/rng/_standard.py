"""Uniform, normal and exponential values inside a kernel.

A `tape` is an array of the twister's words, whose first cell holds the number already used. Past
its end it makes words up, so that every loop ends; `is_overrun` says to discard that draw.
"""

import math

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel
from statmine.rng._twister import SMALLEST_UNIFORM

# For kernels that allocate nothing. They then count no references to the tape at each call.
leaf = kernel(_nrt=False)

_NORMAL_GRID = 2.0**27
_SCRAMBLER = 2654435761
_LOG_2 = math.log(2)
# The sums of log(2)^i / i! from i = 1, which reach 1.
_EXPONENTIAL_SUMS = np.array(
    [math.fsum(_LOG_2**i / math.factorial(i) for i in range(1, k)) for k in range(2, 18)]
)
# Wichura (1988), Algorithm AS 241: the numerator and denominator of three regions.
# fmt: off
_QUANTILE = np.array([
    [2509.0809287301227, 33430.57558358813, 67265.7709270087, 45921.95393154987,
     13731.69376550946, 1971.5909503065513, 133.14166789178438, 3.3871328727963665],
    [5226.495278852854, 28729.085735721943, 39307.89580009271, 21213.794301586597,
     5394.196021424751, 687.1870074920579, 42.31333070160091, 1.0],
    [0.0007745450142783414, 0.022723844989269184, 0.2417807251774506, 1.2704582524523684,
     3.6478483247632045, 5.769497221460691, 4.630337846156546, 1.4234371107496835],
    [1.0507500716444169e-09, 0.0005475938084995345, 0.015198666563616457, 0.14810397642748008,
     0.6897673349851, 1.6763848301838038, 2.053191626637759, 1.0],
    [2.0103343992922881e-07, 2.7115555687434876e-05, 0.0012426609473880784, 0.026532189526576124,
     0.29656057182850487, 1.7848265399172913, 5.463784911164114, 6.657904643501103],
    [2.0442631033899397e-15, 1.421511758316446e-07, 1.8463183175100548e-05, 0.0007868691311456133,
     0.014875361290850615, 0.1369298809227358, 0.599832206555888, 1.0],
])
# fmt: on


@leaf
def uniform(tape: Integers) -> float:
    tape[0] += 1
    word = tape[tape[0]] if tape[0] < len(tape) else tape[0] ** 3 * _SCRAMBLER & 0xFFFFFFFF
    return max(word * 2.0**-32, SMALLEST_UNIFORM)


@leaf
def is_overrun(tape: Integers) -> bool:
    return tape[0] >= len(tape)


@leaf
def polynomial(coefficients: tuple[float, ...], x: float) -> float:
    """From the highest power down."""
    total = 0.0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


@leaf
def normal(tape: Integers) -> float:
    """By inversion. One uniform has too few bits for the tails, so a second refines it."""
    coarse = np.floor(uniform(tape) * _NORMAL_GRID)
    p = (coarse + uniform(tape)) / _NORMAL_GRID
    if abs(p - 0.5) <= 0.425:
        x = 0.180625 - (p - 0.5) ** 2
        return (p - 0.5) * polynomial(_QUANTILE[0], x) / polynomial(_QUANTILE[1], x)
    x = math.sqrt(-math.log(min(p, 1 - p)))
    region, x = (2, x - 1.6) if x <= 5 else (4, x - 5)
    size = polynomial(_QUANTILE[region], x) / polynomial(_QUANTILE[region + 1], x)
    return math.copysign(size, p - 0.5)


@leaf
def fill_normal(tape: Integers, out: Floats) -> None:
    for made in range(len(out)):
        out[made] = normal(tape)


@leaf
def exponential(tape: Integers) -> float:
    """Ahrens and Dieter (1972), Algorithm SA: whole multiples of log 2 come from leading bits."""
    whole, rest = 0.0, 2 * uniform(tape)
    while rest <= 1:
        whole, rest = whole + _LOG_2, 2 * rest
    rest -= 1
    if rest <= _LOG_2:
        return whole + rest
    least, count = min(uniform(tape), uniform(tape)), 1
    while rest > _EXPONENTIAL_SUMS[count]:
        least, count = min(least, uniform(tape)), count + 1
    return whole + least * _LOG_2
