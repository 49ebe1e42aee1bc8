"""The same tables from a tree in R and from one in statmine."""

import numpy as np

from r_compat import Tolerance

PARITY = Tolerance(rtol=1e-8, atol=1e-10, why="the same tree, summed in another order")

TABLES = """
library(rpart); library(survival)
tables <- function(fit, new) {
  frame <- fit$frame; s <- fit$splits; inner <- frame$var != "<leaf>"
  ncat <- as.numeric(s[, "ncat"])
  sides <- vapply(seq_along(ncat), function(i) if (ncat[i] < 2) "" else
    paste(c("L", "-", "R")[fit$csplit[s[i, "index"], 1:ncat[i]]], collapse = ""), "")
  owners <- rep(rownames(frame), inner + frame$ncompete + frame$nsurrogate)
  numbers <- function(...) signif(as.numeric(unlist(list(...))), digits)
  list(
    nodes = paste(rownames(frame), frame$var, frame$n, frame$ncompete, frame$nsurrogate,
                  collapse = "; "),
    frame = numbers(frame$wt, frame$dev, frame$complexity),
    values = numbers(if (is.null(frame$yval2)) frame$yval else frame$yval2),
    choices = if (any(inner))
      paste(owners, rownames(s), s[, "count"], ncat, sides, collapse = "; ") else "",
    splits = numbers(s[, "improve"], s[abs(ncat) == 1, "index"], s[, "adj"]),
    cptable = numbers(fit$cptable[, 1:3]),
    xval = numbers(fit$cptable[, -(1:3)]),
    importance = numbers(fit$variable.importance[intersect(
      attr(fit$terms, "term.labels"), names(fit$variable.importance))]),
    where = paste(rownames(frame)[fit$where], collapse = " "),
    predicted = numbers(predict(fit, new, type = "vector"))
  )
}
digits <- 11
"""
FIT_CASES = """
fit_case <- function(case) {
  o <- case$options; parms <- o[intersect(names(o), c("prior", "loss", "split", "shrink"))]
  parms$method <- o$xval_error
  control <- o[intersect(names(o), names(formals(rpart.control)))]
  arguments <- list(as.formula(case$formula), case$data, method = case$method, model = TRUE,
                    control = do.call(rpart.control, control))
  arguments$weights <- o$weights; arguments$cost <- o$cost
  if (length(parms)) arguments$parms <- parms
  do.call(rpart, arguments)
}
"""


def for_r(case):
    return {"formula": case.formula, **vars(case)}


def _numbers(*columns):
    return np.concatenate([np.asarray(column, float).ravel("F") for column in columns])


def _lines(table):
    return "; ".join(" ".join(map(str, row)) for row in table.to_numpy().tolist())


def tables(tree, new):
    frame, splits, cptable = tree.frame, tree.splits, tree.cptable
    values = frame.drop(columns=["var", "n", "wt", "dev", "complexity", "ncompete", "nsurrogate"])
    importance = tree.variable_importance.reindex([item.name for item in tree._fit.predictors])
    return {
        "nodes": _lines(frame[["var", "n", "ncompete", "nsurrogate"]].reset_index()),
        "frame": _numbers(frame[["wt", "dev", "complexity"]]),
        "values": _numbers(values),
        "choices": _lines(splits[["node", "var", "count", "ncat", "sides"]]),
        "splits": _numbers(splits["improve"], splits["index"].dropna(), splits["adj"]),
        "cptable": _numbers(cptable.iloc[:, :3]),
        "xval": _numbers(cptable.iloc[:, 3:]),
        "importance": importance.dropna().to_numpy(),
        "where": " ".join(map(str, tree.where)),
        "predicted": tree.predict(new, "vector").to_numpy(),
    }
