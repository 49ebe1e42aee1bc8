"""What every result shares: it is frozen, pickles, prints, tidies and plots."""

import dataclasses
import html
import inspect
import pickle
import re
import sys
from contextlib import suppress
from decimal import Decimal

import mpltern  # noqa: F401 (it adds the ternary projection)
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from statmine import InputError
from statmine._core.result import Result
from tests.contract import inputs
from tests.contract.answers import assert_same, assert_text_is_literal, outcome
from tests.contract.calls import CALLS, new_axes, plain_answer

# A call for each class of result; `test_every_class_is_listed` keeps the list whole.
RESULTS = [
    "abundance.bipoilog_fit",
    "abundance.compare_models",
    "abundance.frequency_counts",
    "abundance.inext",
    "abundance.pam_fit",
    "abundance.pam_fit gof",
    "abundance.pam_fit sites",
    "abundance.rarecurve",
    "abundance.specaccum",
    "classify.CostSensitiveTree tree",
    "cluster.agreement text",
    "cluster.clus_gap",
    "cluster.cluster_variables",
    "cluster.cmeans",
    "cluster.daisy",
    "cluster.evolve_clusters",
    "cluster.hclust",
    "cluster.kmeans",
    "cluster.null_thresholds",
    "cluster.pam",
    "cluster.spanning_tree_clusters",
    "cluster.stability",
    "cluster.validate",
    "community.adonis2",
    "community.anosim",
    "community.betadisper",
    "community.envfit",
    "community.meta_mds",
    "community.ordiellipse",
    "community.pcoa",
    "community.rda",
    "compositions.aitchison_forest",
    "compositions.aitchison_tree",
    "compositions.censored",
    "compositions.lm",
    "compositions.lm regions",
    "compositions.outliers",
    "compositions.princomp",
    "compositions.zero_patterns",
    "correlation.asymptotic_covariance",
    "correlation.hetcor",
    "correlation.hetcor_bootstrap",
    "correlation.polychor",
    "correlation.polyserial",
    "descriptive.boxplot_stats",
    "descriptive.density",
    "descriptive.frequency_table",
    "descriptive.frequency_table text",
    "descriptive.hist",
    "descriptive.summary",
    "descriptive.summary mixed",
    "factor.alpha",
    "factor.cfa",
    "factor.fa",
    "factor.fa table",
    "factor.fa_parallel",
    "factor.kmo",
    "factor.mardia",
    "factor.omega",
    "factor.ordinal_alpha",
    "factor.score_items",
    "factor.scree",
    "factor.vss",
    "metrics.bootstrap_632",
    "metrics.confusion_matrix",
    "metrics.cost_curve",
    "metrics.cost_difference",
    "metrics.performance",
    "metrics.precision_recall",
    "metrics.prediction",
    "metrics.relevance",
    "metrics.roc",
    "missing.nipals",
    "missing.normal_em",
    "outliers.fences",
    "rules.apriori itemsets",
    "rules.apriori mixed",
    "rules.transactions",
    "ssa.auto_forecast",
    "ssa.backtest",
    "ssa.gapfill",
    "ssa.periodogram",
    "ssa.ssa",
    "ssa.ssa forecast",
    "ssa.ssa roots",
    "ssa.tune",
    "stats.cmdscale",
    "stats.pairwise_t_test",
    "stats.prcomp",
    "stats.prcomp summary",
    "stats.princomp",
    "stats.qqnorm",
    "stats.t_test",
    "stats.table",
    "stats.aov",
    "stats.glm",
    "stats.lm",
    "stats.lm summary",
    "stats.polr",
    "stats.tukey_hsd",
    "tree.bagging",
    "tree.random_forest",
    "tree.rpart classes",
    "tuning.train",
]
every_result = pytest.mark.parametrize("name", RESULTS)

# Other spellings of estimate, std_error, statistic, p_value, conf_low, conf_high and n_obs.
SYNONYMS = re.compile(
    r"est|coef(ficient)?|(.*_)?se|std_?err|standard_error|stat|chi_?sq(uare)?|[tz]_?value"
    r"|p|p_?val|pvalue|ci_.*|conf_(lower|upper)|lwr|upr|nobs|n_rows|n_cases|sample_size"
)


def marked_up(name):
    """The result for a table whose names, row labels and categories look like markup."""
    return outcome(CALLS[name], inputs.marked_up(CALLS[name].table))


def test_every_class_is_listed():
    classes = {type(answer) for answer in map(plain_answer, CALLS) if isinstance(answer, Result)}
    assert {type(plain_answer(name)) for name in RESULTS} == classes


@every_result
def test_is_frozen(name):
    result = plain_answer(name)
    for attribute in [dataclasses.fields(result)[0].name, "new_attribute"]:
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(result, attribute, None)


@every_result
def test_pickles_and_prints(name):
    result = plain_answer(name)
    again = pickle.loads(pickle.dumps(result))
    assert str(again) == repr(again) == repr(result) == result._text()
    assert not re.search(r"np\.(float|int|str_|True|False)|object at 0x|dtype", repr(result))
    assert_same(again, result)


@every_result
def test_tidy_table_uses_the_shared_vocabulary(name):
    table = plain_answer(name).to_frame()
    assert isinstance(table, pd.DataFrame)
    assert table.columns.is_unique
    assert [column for column in table if SYNONYMS.fullmatch(str(column).lower())] == []
    assert ("conf_low" in table) == ("conf_high" in table)


@every_result
def test_editing_the_input_or_the_tidy_table_leaves_the_result_alone(name):
    table = CALLS[name].table
    if inputs.is_matrix(table):
        table = inputs.ARRAYS["writable"](table)
    result = outcome(CALLS[name], table)
    tidy = result.to_frame()
    before = pickle.dumps(result)
    tidy.iloc[:] = tidy.iloc[::-1].to_numpy()
    tidy["added"] = 0
    table[:] = table[::-1].copy()
    unchanged = pickle.dumps(result) == before
    assert unchanged


def scribble_on(value):
    if isinstance(value, pd.DataFrame | pd.Series) and value.size:
        value.iloc[:] = value.iloc[::-1].to_numpy()
        value.index = range(7, 7 + len(value))
    elif isinstance(value, np.ndarray) and value.ndim and value.flags.writeable:
        value[:] = value[::-1].copy()
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            scribble_on(item)
        if not isinstance(value, tuple):
            value.clear()


@every_result
@pytest.mark.filterwarnings("ignore::statmine.EstimateWarning")
def test_editing_any_attribute_or_table_leaves_the_result_alone(name):
    result, taken = pickle.loads(pickle.dumps(plain_answer(name))), []
    for attribute in dir(result):
        with suppress(InputError):  # it does not apply to this fit
            if not attribute.startswith(("_", "plot")):
                value = getattr(result, attribute)
                taken.append(value() if gives_a_table_unasked(value) else value)
    before = pickle.dumps(result)
    scribble_on(taken)
    unchanged = pickle.dumps(result) == before
    assert unchanged


def gives_a_table_unasked(method):
    if not inspect.ismethod(method):
        return False
    signature = inspect.signature(method)
    optional = all(given.default is not given.empty for given in signature.parameters.values())
    return optional and re.search("DataFrame|Series|ndarray", str(signature.return_annotation))


@every_result
def test_jupyter_shows_a_table_with_text_escaped(name):
    page = marked_up(name)._repr_html_()
    assert "<table" in page
    assert "<script>" not in page


NUMBER = re.compile(r"(?<![\w.])-?\d[\d,]*\.?\d*(?:e[-+]\d+)?")
# The rows of the tables that are laid out as R's own: trees, vectors, roots and quantiles.
TABLE_LINE = re.compile(
    r"\s*(\d+\) |node\), |\* denotes|Min +1Q|\[1]|Signif|\.\.\. and|[-\d. |Inf]+$)"
)


def prose_of(result, monkeypatch):
    """The printed lines that are not in a table."""
    with monkeypatch.context() as patch:
        for name, module in list(sys.modules.items()):
            for layout in {"matrix_text", "named_text"} & set(vars(module)):
                if name.startswith("statmine."):
                    patch.setattr(module, layout, lambda *_, **__: "")
        lines = str(result).splitlines()
    return [line for line in lines if not TABLE_LINE.match(line)]


def is_among(number, shown):
    """Whether some number that is `shown` rounds to this printed one."""
    value = Decimal(number.replace(",", ""))
    return any(abs(float(value) - x) <= 0.51 * 10.0 ** value.as_tuple().exponent for x in shown)


@pytest.mark.parametrize(
    "name", [name for name in CALLS if not name.startswith("descriptive.summ")]
)
def test_jupyter_states_every_fact_that_print_does(name, monkeypatch):
    """Each sentence, such as a warning, and each figure outside the tables, such as a count."""
    table = CALLS[name].table
    for result in (plain_answer(name), outcome(CALLS[name], inputs.with_gaps(table))):
        if isinstance(result, Result):
            page = " ".join(html.unescape(re.sub("<[^>]*>", " ", result._repr_html_())).split())
            shown = [float(number.replace(",", "")) for number in NUMBER.findall(page)]
            unstated = [
                line
                for line in prose_of(result, monkeypatch)
                if " ".join(line.split()) not in page
                and (
                    re.search(r"[a-z]\.$|\bnot\b|\bmissing|\bdeleted|left out", line, re.I)
                    or not all(is_among(number, shown) for number in NUMBER.findall(line))
                )
            ]
            assert unstated == []


@every_result
def test_plots_take_and_return_axes_and_keep_text_literal(name):
    result = marked_up(name)
    for method in [m for m in dir(result) if m.startswith("plot")]:
        plot = getattr(result, method)
        assert inspect.signature(plot).parameters["ax"].default is None
        ax = Figure().add_subplot(projection="ternary") if "ternary" in method else new_axes()
        assert plot(ax=ax) is ax
        assert ax.has_data() or ax.texts or ax.child_axes
        assert_text_is_literal(ax.figure)
    if hasattr(result, "plot"):
        assert result.plot().figure.axes
