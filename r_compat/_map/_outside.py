"""The R functions that have no entry: which are no statistics at all, and where the rest are."""

# Wrangling, drawing and programming, by package or by function. They are not reported.
_PACKAGES = """
base utils methods graphics grDevices grid tools parallel compiler datasets splines tcltk dplyr
tidyr tibble purrr stringr stringi forcats readr magrittr rlang glue plyr reshape reshape2
data.table lubridate hms janitor here tidyverse tidyselect vctrs withr zoo xts bit64 labelled
jsonlite yaml openxlsx writexl fs cli crayon foreach doParallel future future.apply pacman ggplot2
lattice scales RColorBrewer viridis viridisLite colorspace gridExtra cowplot patchwork ggpubr
ggrepel ggthemes plotly corrplot GGally rgl knitr kableExtra rmarkdown xtable DT gt pander testthat
assertthat microbenchmark Matrix abind haven readxl foreign psychTools
"""
_IN_STATS = """
addmargins aggregate ave complete.cases contr.helmert contr.poly contr.sum contr.treatment contrasts
cycle embed end expand.model.frame family formula frequency ftable binomial gaussian poisson Gamma
quasibinomial quasipoisson inverse.gaussian quasi getCall lag model.frame model.matrix
model.frame.default
model.response na.action na.exclude na.fail na.omit na.pass offset printCoefmat reformulate relevel
reorder reshape setNames start symnum terms time ts update window xtabs biplot screeplot heatmap
interaction.plot ts.plot rect.hclust qqline df D C
glm.control power make.link poly contr.SAS as.dist
"""
_LAWS = """
norm t f chisq binom pois unif exp gamma beta lnorm weibull logis nbinom geom hyper cauchy multinom
"""
PLUMBING = [
    *_PACKAGES.split(),
    *(f"stats::{name}" for name in _IN_STATS.split()),
    *("rpart::rpart.control", "rpart::na.rpart", "survival::Surv", "caret::trainControl"),
    *("arules::inspect", "arules::quality", "arules::size", "arules::itemLabels"),
    *("psych::headTail", "psych::cs", "psych::lowerMat", "permute::how"),
    "MASS::negative.binomial",
    *("compositions::CoDaDendrogram", "compositions::ellipses", "compositions::straight"),
    "compositions::coloredBiplot",
]
# Their methods only show a result.
DISPLAYS = {
    "inspect",
    "print",
    "plot",
    "text",
    "lines",
    "points",
    "show",
    "format",
    "head",
    "labels",
}

_ADVICE = {
    "statsmodels' MixedLM, or pymer4": "lme4 lmerTest nlme glmmTMB",
    "lifelines or scikit-survival": "survival survminer flexsurv cmprsk",
    "statsforecast or statsmodels.tsa": """forecast tseries fable urca vars stats::arima stats::ar
        stats::acf stats::pacf stats::stl stats::decompose stats::HoltWinters stats::Box.test
        stats::ccf stats::filter""",
    "glum or sklearn.linear_model": "glmnet lars",
    "statsmodels.imputation.mice or miceforest": "mice Amelia missForest VIM",
    "sklearn.ensemble": "randomForest ranger ipred adabag gbm party partykit",
    "xgboost": "xgboost",
    "lightgbm": "lightgbm",
    "sklearn.svm": "kernlab e1071::svm",
    "sklearn.model_selection": "caret mlr3 tidymodels rsample e1071::tune",
    "sklearn.metrics": "pROC ROCR yardstick",
    "sklearn.neighbors": "class FNN kknn",
    "sklearn.neural_network": "nnet neuralnet",
    "sklearn.mixture": "mclust flexmix mixtools",
    "sklearn.cluster": "dbscan cluster fpc",
    "sklearn.manifold": "Rtsne MASS::isoMDS MASS::sammon",
    "sklearn.discriminant_analysis": "MASS::lda MASS::qda",
    "sklearn.cross_decomposition": "pls stats::cancor",
    "pygam or statsmodels.gam": "mgcv gam",
    "statsmodels": """MASS::glm.nb MASS::polr MASS::rlm nnet::multinom quantreg sandwich lmtest pscl
        geepack ordinal car stats::loess stats::lowess stats::manova stats::power.t.test pwr""",
    "marginaleffects": "emmeans marginaleffects effects multcomp",
    "linearmodels": "plm AER ivreg",
    "pyfixest": "fixest",
    "semopy": "lavaan sem semTools",
    "girth": "mirt ltm TAM",
    "PyMC, Bambi or CmdStanPy": "brms rstan rstanarm rjags MCMCpack",
    "samplics": "survey",
    "PyMARE": "metafor meta",
    "scikit-bio": "vegan ape",
    "prince": "FactoMineR ade4 ca MASS::corresp",
    "igraph or networkx": "igraph",
    "scipy.stats.bootstrap": "boot",
    "scipy.optimize": """stats::optim stats::optimize stats::nlm stats::nlminb stats::nls
        stats::uniroot""",
    "scipy.interpolate": "stats::approx stats::approxfun stats::spline stats::smooth.spline",
    "scipy.integrate": "stats::integrate",
    "scipy.stats": "mvtnorm MASS::mvrnorm MASS::fitdistr fitdistrplus stats::ecdf "
    + " ".join(f"stats::{kind}{law}" for kind in "dpqr" for law in _LAWS.split()),
}
_LIBRARIES = {name: library for library, names in _ADVICE.items() for name in names.split()}
# How a `NotCovered` starts for the other geometries and 2-D SSA, which `parity` counts apart.
OUT_OF_SCOPE = "Outside statmine's scope:"
KEEP_IN_R = "To keep it in R, call it through `r_compat.RSession`."


def advice(*functions: str) -> str:
    """Where Python has the first of these R functions that it is known to have."""
    for function in filter(None, functions):
        if library := _LIBRARIES.get(function) or _LIBRARIES.get(function.partition("::")[0]):
            return f"In Python, see {library}. {KEEP_IN_R}"
    return KEEP_IN_R
