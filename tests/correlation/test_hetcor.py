import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from r_compat import EXACT, Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine.correlation import hetcor, polychor, polyserial
from statmine.correlation._nearest import nearest_correlation
from statmine.datasets import load

BFI = load("bfi")
SMALL = BFI[["A1", "age", "N2", "gender"]].head(400)
ONE_SEARCH = Tolerance(rtol=1e-9, atol=1e-11, why="the same search on the same counts")


@given(
    st.integers(0, 10**6), st.sampled_from([63, 64, 65, 300, 40_000]), st.booleans(), st.booleans()
)
@pytest.mark.filterwarnings("ignore::statmine.EstimateWarning")
def test_each_entry_is_that_of_its_pair(seed, n, weighted, ml):
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(n, 5)) + rng.normal(size=(n, 1))
    data = pd.DataFrame(np.round(latent * rng.choice([0.5, 1, 2.5], 5)), columns=list("abcde"))
    data = data.mask(rng.random((n, 5)) < rng.choice([0, 0.1], 5))
    weights = rng.integers(0, 4, n) if weighted else None
    result = hetcor(data, ordinal=list("abde"), use="pairwise", ml=ml, weights=weights)
    for pair in result.to_frame().itertuples():
        if pair.type == "Polychoric":
            alone = polychor(data[pair.x], data[pair.y], ml=ml, weights=weights)
        else:
            y, method = data[pair.y if pair.x == "c" else pair.x], "ml" if ml else "two-step"
            alone = polyserial(data.c, y, method=method, weights=weights)
        assert_matches(
            [pair.estimate, pair.std_error, pair.statistic, pair.n_obs],
            [alone.rho, alone.std_error, alone.chisq, alone.n_obs],
            Tolerance(rtol=1e-6, atol=1e-8, why="the table is transposed"),
        )


def test_listwise_drops_incomplete_rows_and_weights_repeat_them():
    data = load("airquality").assign(w=np.arange(153) % 3)
    expected = hetcor(
        data.loc[data.index.repeat(data.w)].dropna().drop(columns="w"), ordinal="Month"
    )
    found = hetcor(data, weights="w", ordinal="Month")
    assert_matches(found.to_frame(), expected.to_frame(), ONE_SEARCH)


def test_integers_are_numeric_unless_declared():
    codes = BFI[["A1", "A2"]].dropna().astype(int)
    assert "Pearson" in str(hetcor(codes))
    assert_matches(hetcor(codes).correlations, codes.corr())
    assert_matches(hetcor(codes, ordinal="all").raw, hetcor(BFI[["A1", "A2"]]).raw, EXACT)


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame.convert_dtypes,
        lambda d: d.convert_dtypes(dtype_backend="pyarrow"),
        lambda d: d.astype("float32").set_axis([7] * len(d)),
        lambda d: d.astype(object),
        lambda d: d.to_dict("list"),
        pl.from_pandas,
        pa.table,
    ],
)
def test_every_kind_of_table(convert):
    data = SMALL.drop(columns="gender").astype(float)
    before = data.copy()
    found = hetcor(convert(data), ordinal=["A1", "N2"])
    assert_matches(found.correlations, hetcor(SMALL).correlations.iloc[:3, :3], ONE_SEARCH)
    pd.testing.assert_frame_equal(data, before)


def test_arrays_and_foreign_categoricals():
    items = BFI.iloc[:, :4]
    expected = hetcor(items).correlations
    assert_matches(hetcor(items.to_numpy(float), ordinal="all").correlations, expected, EXACT)
    words = ["never", "rarely", "at times", "often", "mostly", "always"]
    worded = items.apply(lambda item: item.cat.rename_categories(words))
    arrow = pa.table(worded)
    enums = pl.from_pandas(worded).cast(pl.String).cast(pl.Enum(words))
    for table in (arrow, arrow.to_pandas(types_mapper=pd.ArrowDtype), enums):
        assert_matches(hetcor(table).correlations, expected, EXACT)


def test_unordered_text_needs_naming(r):
    levels = ["low", "mid", "high"]
    grade = pd.cut(SMALL.age, [0, 20, 30, 99], labels=levels)
    data = pd.DataFrame({"grade": grade.cat.as_unordered(), "N2": SMALL.N2})
    expected = polychor(grade, SMALL.N2).rho
    assert hetcor(data, ordinal=["grade"]).raw.iloc[0, 1] == pytest.approx(expected)
    text = data.astype({"grade": str})
    alphabetical = r("suppressMessages(polycor::hetcor(d))$correlations[1, 2]", d=text)
    assert alphabetical * expected < 0
    for refused, named in ((data, ()), (text, ()), (text, "grade")):
        with pytest.raises(InputError, match=r"data\['grade'\] = pd.Categorical"):
            hetcor(refused, ordinal=named)


def test_pairs_that_fail_leave_the_others(r):
    early = np.arange(400) < 200
    data = SMALL.assign(
        flat=1.0,
        first=SMALL.age.where(early),
        second=SMALL.age.where(~early),
        twin=SMALL.A1,
        none=pd.Categorical([None] * 400),
    )
    code = """inherits(try(suppressWarnings(polycor::hetcor(d, use = "pairwise.complete.obs")),
                           silent = TRUE), "try-error")"""
    assert r(code, d=data[["first", "second", "A1"]])
    with pytest.warns(EstimateWarning) as caught:
        result = hetcor(data, use="pairwise")
    (message,) = (str(warning.message) for warning in caught)
    assert "±1 for ('A1', 'twin')" in message
    assert "'flat' is constant" in message
    assert message in str(result)
    assert result.problems["first", "second"] == "no row has both values"
    assert {result.problems[pair] for pair in [("A1", "flat"), ("flat", "twin")]} == {
        "'flat' is constant"
    }
    assert np.isnan(result.correlations.loc["first", "second"])
    assert result.on_boundary.to_numpy().sum() == 2
    assert_matches(result.raw.iloc[:4, :4], hetcor(SMALL, use="pairwise").raw, EXACT)


def test_repair_is_rs_and_keeps_the_raw_matrix(r):
    rng = np.random.default_rng(2)
    data = pd.DataFrame(np.nan, range(300), list("abc"))
    for block, (x, y, rho) in enumerate([("a", "b", 0.9), ("a", "c", 0.9), ("b", "c", -0.8)]):
        pairs = rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], 100, method="cholesky")
        data.loc[100 * block : 100 * block + 99, [x, y]] = pairs
    code = 'suppressWarnings(polycor::hetcor(d, use = "pairwise.complete.obs"))$correlations'
    with pytest.warns(EstimateWarning, match=r"largest change is 0\.3") as caught:
        result = hetcor(data, use="pairwise")
    assert len(caught) == 1
    assert_matches(result.correlations, r(code, d=data), Tolerance(atol=1e-6, why="nearPD stops"))
    assert result.repaired
    assert not hetcor(SMALL).repaired
    assert_matches(result.raw, data.corr())
    assert_matches(hetcor(data, use="pairwise", pd=False).correlations, data.corr())


@pytest.mark.parametrize("size", [4, 30])
def test_nearest_correlation_matrix(r, size):
    noise = np.triu(np.random.default_rng(size).uniform(-1, 1, (size, size)), 1)
    matrix = noise + noise.T + np.eye(size)
    code = "as.matrix(Matrix::nearPD(m, corr = TRUE, conv.tol = 1e-12, maxit = 1e4)$mat)"
    nearest = nearest_correlation(matrix)
    assert_matches(nearest, r(code, m=matrix), Tolerance(atol=1e-6, why="eigenvalue floors"))
    assert np.linalg.eigvalsh(nearest)[0] > 0
    assert (nearest == nearest.T).all()


def test_threads_change_nothing(monkeypatch):
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(hetcor, [BFI] * 3))
    monkeypatch.setenv("STATMINE_THREADS", "1")
    alone = hetcor(BFI).to_frame()
    for result in results:
        pd.testing.assert_frame_equal(result.to_frame(), alone, check_exact=True)


def test_result():
    data = SMALL.rename(columns={"A1": "<b>$a$</b>"})
    result = pickle.loads(pickle.dumps(hetcor(data)))
    rows = SMALL.dropna()
    assert_matches(result.thresholds["N2"], polychor(rows.N2, rows.A1).row_cuts)
    assert "<b>" not in result._repr_html_()
    matrix = result.correlations
    matrix.iloc[0, 1] = 9
    assert result.correlations.iloc[0, 1] < 1
    ax = result.plot()
    ax.figure.canvas.draw()
    assert_matches(ax.images[0].get_array().data, result.correlations)
    assert "Standard Errors" not in str(hetcor(SMALL, std_err=False))


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (SMALL.assign(age=np.inf), {}, "column 'age' is infinite"),
        (SMALL.assign(age=np.nan), {}, "'age' is missing in 400 of 400"),
        (SMALL.assign(age=pd.Timestamp("2020")), {}, "column 'age' holds dates"),
        (SMALL.set_axis(list("aabc"), axis=1), {}, "several columns named 'a'"),
        (SMALL[["A1"]], {}, "columns, not 1"),
        (SMALL.head(0), {}, "no rows"),
        (SMALL, {"ordinal": ["A9"]}, "`ordinal` names 'A9'"),
        (SMALL, {"weights": "w"}, "`weights` names 'w'"),
        (SMALL, {"use": "everything"}, "`use`"),
        (BFI.assign(id=range(2800)), {"ordinal": "all"}, "column 'id' has 2,800 levels"),
        ("bfi", {}, "must be a table"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises(InputError, match=message):
        hetcor(data, **options)


def test_jupyter_says_how_many_rows_were_used():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(1000, 20))).mask(rng.random((1000, 20)) < 0.15)
    used, page = len(data.dropna()), hetcor(data)._repr_html_()
    assert f"n = {used}<" in page
    assert f"{1000 - used} row(s) with missing values are left out" in page
