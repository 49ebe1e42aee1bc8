"""statmine.classify beside e1071, and beside scikit-learn's entropy tree."""

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from benchmarks._harness import report_ratio, time_python, time_r
from r_compat import RSession, assert_matches
from statmine.classify import CostSensitiveTree, NaiveBayes


def sample(n):
    rng = np.random.default_rng(1)
    numbers = pd.DataFrame(rng.normal(size=(n, 10)).astype(np.float32), columns=list("abcdefghij"))
    signal = numbers.iloc[:, :5].sum(axis=1) + rng.normal(size=n)
    return numbers.astype(float), pd.cut(signal, [-np.inf, -1, 1, np.inf], labels=list("pqr"))


def bayes(r, n, n_new):
    X, y = sample(n)
    X = X.assign(**{name: pd.cut(X[name], 4, labels=list("wxyz")) for name in "acegi"})
    seconds, model = time_python(lambda: NaiveBayes().fit(X, y))
    theirs = time_r(r, "m <- e1071::naiveBayes(x, y)", x=X, y=y.array)
    report_ratio(f"NaiveBayes.fit, {n:,} × 10", seconds, "e1071", theirs)
    seconds, chances = time_python(lambda: model.predict_proba(X[:n_new]))
    theirs = time_r(r, "unname(predict(m, new, type = 'raw'))", new=X[:n_new])
    report_ratio(f"NaiveBayes.predict_proba, {n_new:,} × 10", seconds, "e1071", theirs)
    assert_matches(chances, r("answer"))


def tree(n):
    X, y = sample(n)
    seconds, ours = time_python(lambda: CostSensitiveTree().fit(X, y))
    peer, theirs = time_python(lambda: DecisionTreeClassifier(criterion="entropy").fit(X, y))
    report_ratio(f"CostSensitiveTree.fit, unpruned, {n:,} × 10", seconds, "scikit-learn", peer)
    assert_matches(ours.predict_proba(X), theirs.predict_proba(X))


def run(r: RSession) -> None:
    bayes(r, 1000, 1000)
    bayes(r, 200_000, 5000)
    tree(1000)
    tree(50_000)
