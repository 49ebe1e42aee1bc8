import numpy as np
import pandas as pd

from statmine._core.printing import format_numbers, frame_text, matrix_text, named_text


def test_numbers_are_formatted_as_in_r(r):
    rng = np.random.default_rng(0)
    vectors = [
        rng.integers(-9999, 99999, 3) * 10.0 ** (rng.integers(-9, 5) + rng.integers(0, 3, 3))
        for _ in range(100)
    ]
    vectors += [np.array([1e5, np.inf]), np.array([99999.97, 0]), np.array([1e-300, -0.0])]
    for digits in (3, 7):
        expected = r("lapply(v, format, digits = digits, trim = TRUE)", v=vectors, digits=digits)
        assert [format_numbers(v, digits) for v in vectors] == [list(e) for e in expected]


def test_wide_vectors_and_matrices_wrap_as_in_r(r):
    values, names = np.arange(40) * 137, [f"name{i}" for i in range(40)]
    cells = [str(value) for value in values]
    named, matrix = r(
        """lapply(list(setNames(x, n), matrix(x, 1, dimnames = list("row", n))),
                  function(value) capture.output(print(value)))""",
        x=values,
        n=names,
    )
    assert named_text(cells, names).split("\n") == list(named)
    assert matrix_text([[cell] for cell in cells], ["row"], names).split("\n") == list(matrix)


def test_a_table_of_mixed_types_under_two_levels_of_labels():
    days = pd.to_datetime(["2020-01-01", "2020-01-02"])
    index = pd.MultiIndex.from_arrays([["a", "bb"], days], names=["site", "day"])
    table = pd.DataFrame({"n": [100_000, 5], "word": ["x", None], "share": [0.5, None]}, index)
    assert frame_text(table).splitlines() == [
        "site day             n word share",
        "a    2020-01-01 100000    x   0.5",
        "bb   2020-01-02      5   NA    NA",
    ]
