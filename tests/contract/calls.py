"""How to call each public function and estimator on a table.

A name is "package.function", followed by a space and a remark if the function has several calls.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module

from matplotlib.figure import Figure

from statmine import classify, cluster, community, metrics, stats
from statmine import compositions as co
from statmine._core.columns import as_frame
from statmine._core.shapes import as_variables
from statmine.compositions import ilr_basis
from statmine.rng import RRandom
from tests.contract.inputs import ROWS, SAMPLES, column, formula, last_columns, predictors

# These take no table or column; their own packages' tests give them bad input.
TAKES_NO_DATA = {
    "abundance.rbipoilog",
    "abundance.rpoilog",
    "cli.main",
    "compositions.ilr_basis",
    "compositions.pivot_basis",
    "datasets.catalogue",
    "datasets.load",
    "io.read_rds",
    "io.read_table",
    "io.write_rds",
    "metrics.probability_cost",
    "rng.Seed",
    "rng.as_random",
}
LOSS = [[0, 1], [3, 0]]


@dataclass(frozen=True)
class Call:
    sample: str
    run: Callable

    @property
    def table(self):
        return SAMPLES[self.sample].copy()


CALLS = {}


@cache
def plain_answer(name):
    return CALLS[name].run(CALLS[name].table)


def new_axes():
    return Figure().subplots()


def add(names, sample, use, /, *args, **options):
    """`names` is "package.one,other remark"; the call is ``use(function, table, ...)``."""
    path, _, remark = names.partition(" ")
    package, _, functions = path.partition(".")
    for name in functions.split(","):
        function = getattr(import_module(f"statmine.{package}"), name)
        label = f"{package}.{name} {remark}".strip()
        assert label not in CALLS
        CALLS[label] = Call(sample, partial(_run, use, function, args, options))


def _run(use, function, args, options, table):
    return use(lambda *data, **more: function(*data, *args, **options, **more), table)


def whole(f, table):
    return f(table)


def twice(f, table):
    return f(table, table)


def one(f, table):
    return f(column(table, 0))


def second(f, table):
    return f(column(table, 1))


def two(f, table):
    return f(column(table, 0), column(table, -1))


def three(f, table):
    return f(column(table, 0), column(table, 1), column(table, 2))


def supervised(f, table):
    return f(predictors(table), column(table, -1))


def weighted(f, table):
    return f(predictors(table), weights=column(table, -1))


def confirmed(f, table, modifier=""):
    """One factor of the first four columns."""
    names = as_variables(table).columns[:4]
    return f("f =~ " + " + ".join(f"{modifier}`{name}`" for name in names), table)


def nested(f, table):
    cfa = import_module("statmine.factor").cfa
    return f(confirmed(cfa, table), confirmed(cfa, table, "1*"))


def drawn(use):
    return lambda f, table: use(partial(f, ax=new_axes()), table)


def model(template):
    return lambda f, table: f(formula(template, table), table)


def explaining_sites(f, table):
    return f(community.vegdist(table), formula("~ {0}", table), table)


def grouping_sites(f, table):
    return f(community.vegdist(predictors(table), "euclidean"), column(table, -1))


def fitted(method):
    return lambda f, table: getattr(supervised(f().fit, table), method)(predictors(table))


def names_of(table):
    return as_frame(table).columns


def predicted(use):
    return lambda f, table: use(f, table).predict(table)


add("abundance.diversity,fisher_alpha,hill_numbers,richness", "counts", one)
add("abundance.diversity,fisher_alpha,hill_numbers,richness,similarity sites", "sites", whole)
add("abundance.bipoilog_fit,similarity", "pairs", two)
add("abundance.compare_models", "counts", one, ["homog", "geom"])
add("abundance.dbipoilog", "counts", two, 1, 1, 1, 1, 0.5)
add("abundance.dpoilog,ppoilog", "counts", one, 1, 1)
add("abundance.diversity_curve", "counts", one, [5, 10], rep=5, seed=1)
add("abundance.frequency_counts", "tally", two)
add("abundance.max_abund_sensitivity", "counts", one, "geom", [100, 200])
add("abundance.pam_fit", "counts", one, "gamma")
add("abundance.pam_fit sites", "sites", whole, "geom")
add("abundance.pam_fit gof", "counts", lambda f, table: one(f, table).gof(), "geom")
add("abundance.plot_rank_abundance", "counts", drawn(one))
add("abundance.rarecurve", "sites", whole, knots=5)
add("abundance.rarefied_diversity", "sites", whole, 10, rep=5, seed=1)
add("abundance.rarefy", "sites", whole, 10, se=True)
add("abundance.rrarefy", "sites", whole, 10, seed=1)
add("abundance.specaccum,specpool", "sites", whole)
add("abundance.chao_richness", "counts", one)
add("abundance.estimate_d", "counts", one, nboot=2, seed=1)
add("abundance.inext", "counts", one, knots=4, nboot=2, seed=1)

add("classify.CostSensitiveTree,NaiveBayes,OneR", "classes", fitted("predict_proba"))
add("classify.CostSensitiveTree,NaiveBayes,OneR mixed", "mixed", fitted("predict"))
add("classify.CostSensitiveTree tree", "mixed", lambda f, t: supervised(f().fit, t).tree_)

add("cluster.affinity", "counts", whole)
add("cluster.agreement", "grades", two)
add("cluster.agreement text", "mixed", lambda f, t: f(column(t, 1), column(t, -1)))
add("cluster.clus_gap", "numbers", whole, "pam", 2, b=2, seed=1)
add("cluster.cluster_variables,daisy,spanning_tree_clusters", "numbers", whole)
add("cluster.cmeans", "numbers", whole, 2, seed=1)
add("cluster.compare_dendrograms", "numbers", lambda f, t: f(*[cluster.cluster_variables(t)] * 2))
add("cluster.cophenetic", "numbers", lambda f, t: f(cluster.hclust(cluster.dist(t))))
add("cluster.cutree", "numbers", lambda f, t: f(cluster.hclust(cluster.dist(t))), 2)
add("cluster.dist", "numbers", whole)
add("cluster.hclust", "numbers", lambda f, t: f(cluster.dist(t)))
add("cluster.kmeans", "numbers", whole, 2, seed=1)
add("cluster.daisy mixed", "mixed", whole, metric="gower")
add("cluster.evolve_clusters", "numbers", whole, k_max=3, population=4, generations=1, seed=1)
add("cluster.l_method", "numbers", one, k=range(2, 2 + ROWS))
add("cluster.null_thresholds", "numbers", whole, "pam", 2, b=3, level=0.5, seed=1)
add("cluster.pam", "numbers", whole, 2)
add("cluster.pam weighted", "numbers", weighted, 2)
add("cluster.stability", "numbers", whole, "pam", 2, b=2, seed=1)
add("cluster.stability k-means", "numbers", whole, "kmeans", 2, b=2, seed=1)
add("cluster.validate", "classes", supervised)

add("community.decostand", "sites", whole, "hellinger")
add("community.vegdist,wisconsin", "sites", whole)
add("community.rda", "numbers", whole)
add("community.meta_mds", "numbers", whole, tries=0, seed=1)
add("community.pcoa", "numbers", lambda f, t: f(community.vegdist(t)))
add("community.adonis2", "numbers", explaining_sites, permutations=9, seed=1)
add("community.anosim", "classes", grouping_sites, permutations=9, seed=1)
add("community.betadisper", "classes", grouping_sites)
add("community.mantel", "numbers", lambda f, t: f(*[community.vegdist(t)] * 2), seed=1)
add("community.envfit", "numbers", lambda f, t: f(community.rda(t), t), permutations=9, seed=1)
add("community.ordiellipse,ordihull", "classes", supervised)

add(
    "compositions.aitchison_forest", "numbers", model("cbind({0}, {1}, {2}) ~ {3}"), ntree=5, seed=1
)
add("compositions.aitchison_tree", "numbers", model("cbind({0}, {1}, {2}) ~ {3}"), xval=2, seed=1)
add("compositions.alr,alr_inv,clo,clr,clr_inv,dist,ilr,mean", "numbers", whole)
add("compositions.ilr_inv", "numbers", lambda f, t: f(t, basis=ilr_basis(t.shape[1] + 1)))
add("compositions.msd,mvar,norm,princomp,var,variation", "numbers", whole)
add("compositions.balance_basis", "signs", whole)
add("compositions.inner,perturb", "numbers", twice)
add("compositions.lm", "numbers", model("cbind({0}, {1}, {2}) ~ {3}"))
add("compositions.lm predict", "numbers", predicted(model("cbind({0}, {1}, {2}) ~ {3}")))
add("compositions.mean weighted", "numbers", weighted)
add("compositions.power", "numbers", whole, 2)
add("compositions.princomp predict", "numbers", predicted(whole))
add("compositions.replace_zeros", "numbers", whole, dl=0.1)
add("compositions.alr_denominators,censored,clr2ilr,mahalanobis,pwlr", "numbers", whole)
add("compositions.pivot_coordinates,principal_balances,zero_patterns", "numbers", whole)
add("compositions.ilr2clr", "numbers", lambda f, t: f(t, basis=ilr_basis(t.shape[1] + 1)))
add("compositions.amalgamate", "numbers", whole, {"pair": [-1, -2]})
add("compositions.balance", "numbers", whole, [-1, -2], [-3])
add("compositions.subcomposition", "numbers", whole, [-1, -2], rest="sum")
add("compositions.clrvar2ilr,clrvar2variation", "numbers", lambda f, t: f(co.var(t)))
add("compositions.ilrvar2clr", "numbers", lambda f, t: f(co.clrvar2ilr(co.var(t))))
add("compositions.variation2clrvar", "numbers", lambda f, t: f(co.variation(t)))
add("compositions.outliers", "numbers", whole, replicates=0)
add(
    "compositions.location_test,spread_test",
    "numbers",
    lambda f, t: f(t, ([0, 1] * ROWS)[: len(t)]),
)
add(
    "compositions.lm regions",
    "numbers",
    lambda f, t: model("cbind({0}, {1}, {2}) ~ {3}")(f, t).regions(t),
)
add("compositions.rdirichlet", "numbers", lambda f, t: f(3, co.mean(t), seed=1))
add("compositions.rnorm", "numbers", lambda f, t: f(3, co.mean(t), co.var(t), seed=1))
add("compositions.replace_zeros lrEM", "numbers", whole, method="lrEM", dl=0.1, imp_missing=True)
add("compositions.balance_dendrogram,ternary_matrix", "numbers", drawn(whole))
add("compositions.ellipses", "numbers", lambda f, t: f(co.mean(x := predictors(t)), co.var(x)))
add("compositions.lines", "numbers", lambda f, table: f(predictors(table)))
add("compositions.straight", "numbers", lambda f, table: f(predictors(table), [1, 2, 4]))
add("compositions.ternary", "numbers", lambda f, table: f(predictors(table)))

add("correlation.asymptotic_covariance", "survey", whole)
add("correlation.hetcor", "survey", whole)
add("correlation.hetcor items", "grades", whole, ordinal="all", use="pairwise")
add("correlation.hetcor weighted", "counts", weighted)
add("correlation.hetcor_bootstrap", "survey", whole, replicates=2, seed=1)
add("correlation.resampler", "survey", lambda f, table: f(table)(RRandom(1).generator()))
add("correlation.polychor", "grades", two)
add("correlation.polyserial", "classes", two)

add("descriptive.boxplot_stats,coefficient_of_variation,density,fivenum,hist,iqr", "numbers", one)
add("descriptive.frequency_table,kurtosis,mad,mean,midrange,modes,pretty,quantile", "numbers", one)
add("descriptive.bandwidth,median,sd,skewness,summary,var", "numbers", one)
add("descriptive.cor,cor_test,cov,describe,round,scale,signif", "numbers", whole)
add("descriptive.cor ranks", "numbers", two, method="spearman")
add("descriptive.cor kendall", "numbers", whole, method="kendall", use="pairwise")
add("descriptive.boxplot,faces,pairs,stars", "few", drawn(whole))
add("descriptive.cut", "numbers", one, 3)
add("descriptive.describe,summary mixed", "mixed", whole)
add("descriptive.frequency_table,modes text", "mixed", second)
add("descriptive.pareto", "mixed", drawn(second))
add("descriptive.weighted_mean", "numbers", two)

add("factor.fa,principal", "numbers", whole)
add("factor.cfa", "numbers", confirmed)
add("factor.cfa items", "grades", confirmed, ordered=True, missing="pairwise")
add("factor.lav_test_lrt", "numbers", nested)
add("factor.factanal", "numbers", whole, 1)
add("factor.fa predict", "numbers", predicted(whole))
add("factor.alpha,ordinal_alpha", "grades", whole)
add("factor.fa items", "grades", whole, cor="poly")
add("factor.fa table", "numbers", lambda f, table: f(table).table())
add("factor.cortest_bartlett,kmo,mardia,scree,smc,vss", "numbers", whole)
add("factor.fa_parallel", "numbers", whole, n_iter=3, seed=1)
add("factor.factor_congruence", "few", twice)
add("factor.omega", "numbers", whole, 1)
add("factor.score_items", "grades", lambda f, table: f({"all": names_of(table)}, table))

add(
    "metrics.bootstrap_632",
    "classes",
    lambda f, table: supervised(partial(f, classify.NaiveBayes()), table),
    n_boot=2,
    seed=1,
)
add("metrics.confusion_matrix", "votes", two)
add("metrics.cost_curve", "classes", lambda f, t: f(column(t, -1), column(t, 0)))
add("metrics.cost_difference", "votes", three, LOSS, n_boot=20, seed=1)
add("metrics.expected_cost", "votes", two, LOSS, n_boot=20, seed=1)
add("metrics.linlin", "numbers", two)
add("metrics.performance", "classes", lambda f, t: f(two(metrics.prediction, t)), "prec", "rec")
add("metrics.post_resample", "numbers", two)
add("metrics.prediction", "classes", two)
add("metrics.precision_recall", "counts", two, tolerance=2)
add("metrics.relevance", "counts", one)
add("metrics.roc", "classes", lambda f, t: f(column(t, -1), column(t, 0)))
add(
    "metrics.roc_test",
    "classes",
    lambda f, t: f(*(metrics.roc(column(t, -1), column(t, j)) for j in (0, 1))),
)

add("missing.impute_em,impute_nipals,impute_regression,nipals,normal_em", "gaps", whole)

add("outliers.cluster_radius", "numbers", whole, seed=1)
add("outliers.fences,neighbour_distance,som_distance", "numbers", whole)
add("outliers.grubbs", "numbers", one)
add("outliers.neighbour_distance new", "numbers", twice)
add("outliers.regression_influence", "mixed", model("{0} ~ ."))

add("prepare.BinSmoother,DecimalScaler,Discretizer", "classes", fitted("transform"))
add("prepare.cut_points", "classes", two)
add("prepare.information_gain", "mixed", supervised)

add("rng.RRandom sample", "numbers", lambda f, t: f(1).sample(column(t, 0), 1, prob=column(t, 1)))
add("rng.RRandom rnorm", "numbers", lambda f, t: two(partial(f(1).rnorm, 5), t))

add("rules.apriori,transactions", "votes", whole)
add("rules.apriori itemsets", "votes", whole, target="frequent itemsets")
add("rules.apriori mixed", "mixed", lambda f, t: f(last_columns(t)))

add("ssa.ssa", "numbers", one)
add("ssa.ssa channels", "numbers", lambda f, table: f(table).reconstruct([0]))
add("ssa.ssa forecast", "numbers", lambda f, table: one(f, table).forecast(2, [0]))
add("ssa.ssa roots", "numbers", lambda f, table: one(f, table).esprit([0, 1]))
add("ssa.gapfill", "gaps", one, n_components=1)
add("ssa.auto_forecast", "numbers", one, 2)
add("ssa.backtest", "numbers", one, 2, lambda past, steps: past.iloc[-steps:], origins=2)
add("ssa.accuracy", "numbers", two)
add("ssa.periodogram", "numbers", one)
add("ssa.tune", "numbers", one, 2, windows=[6], ranks=[1, 2], origins=2)

add("stats.t_test,var_test,wilcox_test,ks_test", "numbers", two)
add("stats.t_test,wilcox_test formula", "classes", model("{0} ~ {y}"))
add("stats.wilcox_test interval", "numbers", two, paired=True, conf_int=True)
add("stats.bartlett_test,kruskal_test,oneway_test", "mixed", model("{0} ~ {1}"))
add("stats.pairwise_t_test,pairwise_wilcox_test", "mixed", model("{0} ~ {1}"))
add("stats.shapiro_test,qqnorm", "numbers", one)
add("stats.chisq_test,fisher_test,mcnemar_test", "votes", two)
add("stats.fisher_test larger", "grades", two)
add("stats.chisq_test simulated", "counts", whole, simulate_p_value=True, b=20, seed=1)
add("stats.binom_test", "sites", one)
add("stats.prop_test", "trials", whole)
add("stats.p_adjust", "votes", one)
add("stats.table", "mixed", lambda f, t: f(column(t, 1), column(t, -1), use_na="ifany"))
add("stats.friedman_test,prcomp,princomp", "numbers", whole)
add("stats.prcomp predict", "numbers", predicted(whole))
add("stats.prcomp summary", "numbers", lambda f, table: f(table).summary())
add("stats.cmdscale", "numbers", lambda f, table: f(cluster.daisy(table)), eig=True)


def on_fit(template, fit, *, with_data=False):
    return lambda f, table: f(model(template)(fit, table), *["~ .^2", table][: 2 * with_data])


add("stats.lm,aov,model_matrix", "mixed", model("{0} ~ ."))
add("stats.lm predict", "mixed", predicted(model("{0} ~ .")))
add("stats.lm summary", "numbers", lambda f, table: model("{0} ~ .")(f, table).summary())
add("stats.glm", "classes", model("{y} ~ ."), family="binomial")
add("stats.glm_nb", "counts", model("{0} ~ ."))
add("stats.polr", "grades", model("{0} ~ {1}"))
add("stats.polr predict", "grades", predicted(model("{0} ~ {1}")))
add("stats.anova,drop1,step,vif", "numbers", on_fit("{0} ~ .", stats.lm))
add("stats.add1,update", "numbers", on_fit("{0} ~ .", stats.lm, with_data=True))
add("stats.tukey_hsd", "mixed", on_fit("{0} ~ {1}", stats.aov))

add("tree.bagging", "numbers", model("{0} ~ ."), nbagg=2, method="anova", seed=1)
add("tree.random_forest", "mixed", model("{y} ~ ."), ntree=5, seed=1)
add(
    "tree.random_forest predict",
    "mixed",
    predicted(model("{0} ~ .")),
    ntree=2,
    method="anova",
    seed=1,
)
add("tree.BaggedClassifier", "mixed", fitted("predict_proba"), nbagg=2, random_state=1)
add("tree.BaggedRegressor", "numbers", fitted("predict"), nbagg=2, random_state=1)
add("tree.ForestClassifier", "mixed", fitted("predict_proba"), ntree=2, random_state=1)
add("tree.ForestRegressor", "numbers", fitted("predict"), ntree=2, random_state=1)
add("tree.RPartClassifier", "mixed", fitted("predict_proba"))
add("tree.RPartRegressor", "numbers", fitted("predict"))
add("tree.rpart", "numbers", model("{0} ~ ."), xval=2, seed=1)
add("tree.rpart classes", "mixed", model("{y} ~ ."), xval=2, seed=1)
add("tree.rpart predict", "mixed", predicted(model("{0} ~ .")), xval=0)

add("tuning.create_data_partition", "numbers", one, seed=1)
add("tuning.create_folds,create_multi_folds", "numbers", lambda f, t: one(f, t)[0], seed=1)
add("tuning.create_resample,sample_split", "votes", one, seed=1)
add("tuning.train", "mixed", model("{y} ~ ."), number=2, seed=1)
add("tuning.train lm", "numbers", predicted(model("{0} ~ .")), method="lm", number=2, seed=1)
