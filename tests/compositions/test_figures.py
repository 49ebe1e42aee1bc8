"""What is drawn lies where the data are, and nothing is cut off or left out unsaid."""

import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy.spatial.distance import pdist
from scipy.stats import chi2

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine import compositions as co
from statmine.datasets import load

ROUNDING = Tolerance(rtol=1e-8, atol=1e-8, why="through the plane and back")
JURA = load("juraset")
METALS, THREE = JURA.loc[:, "Cd":], JURA[["Cd", "Cu", "Pb"]]


def drawn(ax, line):
    points = line.get_xydata()
    shares = ax.transProjection.inverted().transform(points[~np.isnan(points[:, 0])])
    return pd.DataFrame(shares, columns=THREE.columns)


def is_inside(artist):
    figure = artist.figure
    figure.draw_without_rendering()
    return all(figure.bbox.contains(*corner) for corner in artist.get_window_extent().get_points())


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("own_axes", [False, True])
def test_overlays_land_on_the_data(center, own_axes):
    import mpltern  # noqa: F401

    ax = pyplot.subplot(projection="ternary") if own_axes else None
    ax = co.ternary(THREE, center=center, ax=ax)
    points = ax.collections[0].get_offsets().data
    assert_matches(ax.scatter(*THREE.iloc[7]).get_offsets().data[0], points[7])
    assert_matches(
        co.ternary(THREE.iloc[:, ::-1], ax=ax).collections[-1].get_offsets().data, points
    )
    middle = ax.scatter(*co.mean(THREE)).get_offsets().data[0]
    assert np.allclose(middle, ax.corners_data.mean(axis=0)) == center


def test_cleared_axes_forget_their_centre_and_parts():
    (ax := co.ternary(THREE, center=True)).clear()
    again, new = (co.ternary(METALS.iloc[:, 3:6], ax=axes).collections[0] for axes in (ax, None))
    assert_matches(again.get_offsets().data, new.get_offsets().data)


def test_a_centred_grid_shows_the_true_shares():
    ax = co.ternary(THREE, center=True)
    for line, label in zip(ax.lines, ax.texts, strict=True):
        assert np.isclose(drawn(ax, line), float(label.get_text())).all(axis=0).any()


def test_ellipses_lie_at_their_distances():
    ax = co.ternary(THREE, ellipse=["data", "confidence"], level=0.9)
    data, confidence = (drawn(ax, line) for line in ax.lines)
    moments = {"center": co.mean(THREE), "var": co.var(THREE)}
    assert co.mahalanobis(data, **moments).to_numpy() == pytest.approx(chi2.ppf(0.9, 2) ** 0.5)
    assert co.location_test(THREE, center=confidence.iloc[50]).p_value == pytest.approx(0.1)
    co.ellipses(co.mean(METALS.iloc[:, ::-1]), co.var(METALS), 2, ax=ax)
    assert co.mahalanobis(drawn(ax, ax.lines[-1]), **moments).to_numpy() == pytest.approx(2)
    regions = co.lm("cbind(Pb, Cu, Cd) ~ 1", JURA).regions(
        {"X": [0]}, interval="confidence", level=0.9
    )
    assert_matches(drawn(ax, regions.plot_ternary(ax).lines[-1]), confidence, ROUNDING)
    with pytest.warns(EstimateWarning, match="so True has none"):
        co.ternary(THREE, groups=THREE.index < 2, ellipse="data")


def test_lines_are_straight_in_the_geometry():
    ax, (a, b) = co.ternary(THREE, center=True), (THREE.iloc[0], THREE.iloc[1])
    path = drawn(ax, co.lines(METALS.head(2), ax=ax).lines[-1])
    assert (co.dist(path, a) + co.dist(path, b)).to_numpy() == pytest.approx(co.dist(a, b))
    line = drawn(ax, co.straight(a, b / a, ax=ax).lines[-1]).iloc[150:-150]
    detours = co.dist(line, a) + co.dist(line, b) - co.dist(a, b)
    outside = (co.dist(line, a) - co.dist(line, b)).abs() - co.dist(a, b)
    assert (np.isclose(detours, 0, atol=1e-7) | np.isclose(outside, 0, atol=1e-7)).all()


@pytest.mark.parametrize("plot", [co.ternary, co.ternary_matrix])
@pytest.mark.parametrize("n_groups", [2, 22])
def test_a_plain_savefig_keeps_the_legend(plot, n_groups):
    groups = [f"a rather long name for group {i % n_groups}" for i in range(len(THREE))]
    assert is_inside(plot(THREE, groups=groups).get_legend())


def test_the_matrix_shows_each_pair_against_the_rest():
    ax = co.ternary_matrix(METALS.iloc[:, :4], third="sum")
    panels = ax.collections[1].get_offsets().data.reshape(6, -1, 2)
    pairs = itertools.combinations(METALS.columns[:4], 2)
    for pair, points, outline in zip(pairs, panels, ax.collections[0].get_paths(), strict=True):
        shares = co.subcomposition(METALS.iloc[:, :4], pair, rest="sum").to_numpy()
        assert_matches(points, shares @ outline.vertices[:3], ROUNDING)


def test_the_dendrogram_stacks_the_variances():
    ax = co.balance_dendrogram(THREE, "Cu/(Pb/Cd)", groups=JURA.Land, span=(-5, 5))
    assert [label.get_text() for label in ax.get_xticklabels()] == ["Cd", "Pb", "Cu"]
    _, first, _, root = ax.collections[0].get_segments()
    assert first[0, 0] == pytest.approx(0.5 + co.balance(THREE, "Pb", "Cd").mean() / 10)
    assert root[1, 1] == pytest.approx(co.mvar(THREE))
    with pytest.raises(InputError, match="not made of balances"):
        co.balance_dendrogram(THREE, co.princomp(THREE).loadings)


def test_the_form_biplot_shows_distances_by_group():
    ax = co.princomp(THREE).plot(scaling="form", groups=JURA.Land)
    forest, x = ax.collections[0].get_offsets().data, THREE[JURA.Land == "Forest"]
    assert_matches(pdist(forest), pdist(co.clr(x)), ROUNDING)
    assert [text.get_text() for text in ax.get_legend().texts] == list(JURA.Land.cat.categories)


def test_the_labels_of_many_parts_do_not_overlap():
    random = np.random.default_rng(1)
    logs = random.normal(size=(30, 500)) + np.outer(np.arange(30), random.normal(size=500)) / 5
    ax = co.princomp(pd.DataFrame(np.exp(logs)).add_prefix("Taxon")).plot(arrows=12)
    ax.figure.draw_without_rendering()
    boxes = [text.get_bbox_patch().get_window_extent() for text in ax.texts if text.get_text()]
    assert (len(boxes), ax.get_title()) == (12, "The 12 longest of 500 arrows")
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_groups_follow_rows_that_were_dropped():
    ax = co.princomp(METALS[JURA.Land != "Forest"]).plot(groups=JURA.Land)
    assert [text.get_text() for text in ax.get_legend().texts] == ["Pasture", "Meadow", "Tillage"]


def test_a_tree_shows_the_parts_that_change_and_names_the_rest():
    logs = np.linspace(8, 0, 25) + np.random.default_rng(1).normal(size=(40, 25)) / 100
    logs[20:, -3:] += [1, -1, 2]
    data = pd.DataFrame(np.exp(logs)).add_prefix("p").assign(x=range(40))
    tree = co.aitchison_tree(f"cbind({', '.join(data.columns[:-1])}) ~ x", data, xval=0)
    *boxes, note = tree.plot().texts
    assert all(part in boxes[0].get_text() for part in ("p22 ", "p23 ", "p24 "))
    assert "6 of 25 parts" in note.get_text()
    assert is_inside(note)
    assert list(tree.plot_ternary().shown_parts) == ["p22", "p23", "p24"]
    bars = tree.plot_centres()
    assert len({band[0].get_facecolor() for band in bars.containers}) == len(bars.containers) == 20
    assert bars.get_legend().texts[0].get_text() == "6 other parts"
    assert sum(band[0].get_height() for band in bars.containers) == pytest.approx(1)
