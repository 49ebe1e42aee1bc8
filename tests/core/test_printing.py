import numpy as np

from statmine._core.printing import format_numbers, matrix_text, named_text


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
