# The mean-distance tree as a user-written method for rpart. The response is the row number, and
# distances come from a matrix. The tests compare statmine with it too.

aitchison_distances <- function(parts) {
  logs <- log(as.matrix(parts))
  unname(as.matrix(dist(logs - rowMeans(logs))))
}

distance_method <- function(distances, minbucket = 7) {
  risks <- function(pair_sums, weights, squares, n) {
    ifelse(n > 1, weights * pair_sums / ((weights^2 - squares) / 2), 0)
  }
  risk <- function(y, w) {
    risks(sum(w * (distances[y, y, drop = FALSE] %*% w)) / 2, sum(w), sum(w^2), sum(w > 0))
  }
  cuts <- function(y, w) {
    n <- length(y)
    pairs <- distances[y, y]
    everything <- w * (pairs %*% w)
    pairs[upper.tri(pairs)] <- 0
    below <- w * (pairs %*% w)
    running <- function(sums, w) risks(cumsum(sums), cumsum(w), cumsum(w^2), seq_len(n))
    low <- running(below, w)
    high <- rev(running(rev(everything - below), rev(w)))
    list(goodness = low[n] - low[-n] - high[-1], direction = rep(-1, n - 1))
  }
  subsets <- function(y, w, x) {
    levels <- sort(unique(x))
    count <- length(levels)
    best <- list(goodness = numeric(count - 1), direction = levels)
    for (code in seq_len(2^(count - 1) - 1)) {
      right <- levels[-1][bitwAnd(code, 2^(seq_len(count - 1) - 1)) > 0]
      high <- x %in% right
      if (min(sum(high), sum(!high)) < minbucket) next
      gain <- risk(y, w) - risk(y[high], w[high]) - risk(y[!high], w[!high])
      if (gain > max(best$goodness)) {
        best <- list(
          goodness = gain * (seq_len(count - 1) == count - length(right)),
          direction = c(setdiff(levels, right), right)
        )
      }
    }
    best
  }
  list(
    init = function(y, offset, parms, wt) {
      list(y = y, parms = NULL, numresp = 1, numy = 1, summary = function(...) "")
    },
    eval = function(y, wt, parms) list(label = 0, deviance = risk(y, wt)),
    split = function(y, wt, x, parms, continuous) {
      found <- if (continuous) cuts(y, wt) else subsets(y, wt, x)
      # Rounded, so that the first of two equal splits wins.
      found$goodness <- signif(pmax(found$goodness, 0), 11)
      found
    }
  )
}
