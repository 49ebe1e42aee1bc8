"""Functions that have a counterpart but no figure of their own.

They prepare, save or decorate, and are checked through the calls that they affect.
"""

from r_compat._map import Entry

_COUNTERPARTS = {
    "base::set.seed": "rng.RRandom({seed})",
    "base::saveRDS": "io.write_rds({object}, {file})",
    "utils::data": "datasets.load({name})",
    "haven::zap_labels": "io.read_table({path}, labels=False)",
    "rpart::rpart.control": "tree.rpart({formula}, {data})",
    "stats::as.dist": "cluster.Dissimilarity.from_matrix({m})",
    "stats::update": "stats.update({object}, {formula.})",  # checked as the call that it makes
    "stats::qqline": "stats.qqnorm({y})",
    "stats::rect.hclust": "{tree}.plot(k={k})",
}
ENTRIES = [Entry(r, python, quiet=True) for r, python in _COUNTERPARTS.items()]
