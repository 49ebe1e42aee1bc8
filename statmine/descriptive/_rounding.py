"""R's rounding to decimal places and to significant digits."""

from typing import Any

from statmine._core.options import check_integer
from statmine._model.rounding import round_to, signif_to
from statmine.descriptive._input import Numbers, map_numbers


def round(x: Any, digits: int = 0) -> Numbers:
    """R's ``round`` of a number, column or table, which is neither NumPy's nor Python's.

    Of the two candidates with so many decimals, it takes the nearer as doubles, and then the even.

    Parameters
    ----------
    x
        A number, a column or a table. Its shape and labels are kept.
    digits
        The number of decimals; a negative one rounds to tens, hundreds and so on.

    Examples
    --------
    >>> round([0.15, 0.25, 0.35, 0.45, 0.65], 1).tolist()
    [0.1, 0.2, 0.3, 0.4, 0.7]
    """
    digits = check_integer(digits, "digits")
    return map_numbers(x, lambda values: round_to(values, digits))


def signif(x: Any, digits: int = 6) -> Numbers:
    """R's ``signif``: a number, column or table rounded to so many significant digits.

    Parameters
    ----------
    x
        A number, a column or a table. Its shape and labels are kept.
    digits
        The number of significant digits.

    Examples
    --------
    >>> signif([123456, 0.00123456], 2).tolist()
    [120000.0, 0.0012]
    """
    digits = check_integer(digits, "digits")
    return map_numbers(x, lambda values: signif_to(values, digits))
