"""Compositions as predictors."""

import numpy as np
import pandas as pd
import pytest

from r_compat import Tolerance, assert_matches
from statmine import InputError, stats
from statmine import compositions as co
from statmine.datasets import load
from statmine.tree import Tree, rpart

JURA = load("juraset").assign(east=lambda d: d.X > 3)
PARTS, BOUND = ["Cd", "Cu", "Pb", "Zn"], "cbind(Cd, Cu, Pb, Zn)"
SOLVED = Tolerance(rtol=1e-9, atol=1e-11, why="rounding, times the condition number")
ATTACHED = """local({{
  suppressMessages(library(compositions)); on.exit(detach("package:compositions"))
  {}
}})"""
SAME_SPACE = [
    f"ilr({BOUND})",
    f"alr({BOUND})",
    f"alr(acomp({BOUND}), ivar = 2)",
    f"clr({BOUND})",
    f"balance(acomp({BOUND}), ~(Cd/Pb)/(Zn/Cu))",
]


@pytest.mark.parametrize("term", SAME_SPACE)
def test_coefficients_are_rs_and_the_gradient_needs_no_basis(r, term):
    code = f"""b <- coef(lm(Y ~ ilr({BOUND}) + Land, d))[2:4]
               list(coef(lm(f, d)), c(unclass(ilrInv(b))))"""
    formula = f"Y ~ {term} + Land"
    coefficients, gradient = r(ATTACHED.format(code), d=JURA, f=formula)
    fit = stats.lm(formula, JURA)
    assert_matches(fit.coefficients, coefficients, SOLVED)
    assert_matches(fit.gradient()[PARTS].to_numpy(), np.asarray(gradient), SOLVED)
    assert_matches(fit.predict(JURA.head()), fit.fitted.head(), SOLVED)


@pytest.mark.parametrize(("model", "response"), [(stats.glm, "east"), (stats.polr, "Land")])
def test_each_part_has_the_test_of_its_pivot_coordinate(model, response):
    options = {"family": "binomial"} if model is stats.glm else {}
    table = model(f"{response} ~ clr({BOUND})", JURA, **options).log_contrast().set_index("term")
    pivot = model(f"{response} ~ ilr(cbind(Zn, Cd, Pb, Cu))", JURA, **options).to_frame()
    last = pivot.set_index("term").loc["ilr(cbind(Zn, Cd, Pb, Cu))3"]
    assert table.loc["Cu", "estimate"] == pytest.approx(last.estimate * 0.75**0.5, rel=1e-6)
    assert table.loc["Cu", "p_value"] == pytest.approx(last.p_value, rel=1e-5)


def test_a_gradient_for_each_group():
    fit = stats.lm(f"Y ~ east / ilr({BOUND})", JURA)
    with pytest.raises(InputError, match="several gradients"):
        fit.gradient()
    alone = stats.lm(f"Y ~ alr({BOUND})", JURA[JURA.east])
    assert_matches(fit.gradient(f"eastTRUE:ilr({BOUND})"), alone.gradient(), SOLVED)
    rise = alone.fitted - alone.coefficients.iloc[0]
    assert_matches(co.inner(JURA.loc[JURA.east, PARTS], alone.gradient()), rise, SOLVED)


@pytest.mark.parametrize("function", [co.ilr, co.clr, co.alr])
def test_trees_split_on_each_column(function, tmp_path):
    term, columns = f"{function.__name__}({BOUND})", function(JURA[PARTS])
    tree = rpart(f"Y ~ {term} + Land", JURA, xval=0)
    plain = rpart("Y ~ .", columns.join(JURA[["Land", "Y"]]), xval=0)
    assert_matches(tree.predict(JURA), plain.predict(columns.join(JURA.Land)))
    assert term + columns.columns[0].removeprefix("ilr") in tree.var_imp().index
    tree.save(tmp_path / "tree.json")
    assert_matches(Tree.load(tmp_path / "tree.json").predict(JURA), tree.predict(JURA))


def test_a_missing_part_makes_the_row_missing(r):
    """R takes the part for the geometric mean of the others, and keeps the row."""
    gaps = JURA.assign(Zn=JURA.Zn.mask(JURA.index == 3))
    assert r(ATTACHED.format(f"nobs(lm(Y ~ ilr({BOUND}), d))"), d=gaps) == len(JURA)
    assert stats.lm(f"Y ~ ilr({BOUND})", gaps).n_missing == 1


def test_single_columns():
    matrix = stats.model_matrix(f'~ 0 + clr({BOUND})[, "Pb"] + ilr({BOUND})[, 2]', JURA)
    expected = pd.concat([co.clr(JURA[PARTS]).Pb, co.ilr(JURA[PARTS]).ilr2], axis=1)
    assert_matches(matrix.to_numpy(), expected.to_numpy())


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("ilr(Cd, Cu)", r"as in ilr\(cbind"),
        ("ilr(cbind(Cd, Cd))", "a part twice"),
        ("ilr(cbind(Cd, Cu), V = 1)", "no option"),
        ("alr(cbind(Cd, Cu), 3)", "`ivar`"),
        ("clr(cbind(Cd, none = 0 * Cu))", "'none' is 0 in rows 0, 1"),
        ("balance(cbind(Cd, Cu), ~Cd/Pb)", "name 'Pb'"),
        ("balance(cbind(Cd, Cu), ~Cd/Cu/Cd)", "twice"),
        ("clr(cbind(Cd, Cu))[, 3]", "no column 3"),
        ("X", "no composition"),
        ("log(Cd/Cu) + ilr(cbind(Cd, Cu, Pb))", "undetermined"),
    ],
)
def test_bad_terms(terms, message):
    with pytest.raises(InputError, match=message):
        stats.lm(f"Y ~ {terms}", JURA).gradient()
