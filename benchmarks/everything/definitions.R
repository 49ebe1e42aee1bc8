# Plain R for the jobs that no package of the managed R does, written as an R user would.

length_and_sample <- function(value, step) {
  numbers <- as.numeric(unlist(unclass(value), use.names = FALSE))
  c(length(numbers), numbers[seq(1, length(numbers), step)])
}

plain_rarefied <- function(size, counts, rep) {
  individuals <- rep(seq_along(counts), counts)
  median(replicate(rep, {
    p <- tabulate(sample(individuals, size)) / size
    -sum(p * log(p), na.rm = TRUE)
  }))
}

plain_null_silhouettes <- function(m, k, b) {
  width <- function(x) cluster::pam(x, k)$silinfo$avg.width
  box <- apply(prcomp(m)$x, 2, range)
  c(width(m), replicate(b, width(apply(box, 2, function(ends) runif(nrow(m), ends[1], ends[2])))))
}

plain_stability <- function(m, k, b) {
  replicate(b, {
    half <- sample(nrow(m), nrow(m) / 2)
    labels <- function(rows) cluster::pam(m[rows, ], k, cluster.only = TRUE)
    e1071::classAgreement(table(labels(-half), class::knn1(m[half, ], m[-half, ], labels(half))))
  })
}

plain_l_method <- function(y) {
  error <- function(k) sqrt(length(k) * sum(lm.fit(cbind(1, k), y[k])$residuals^2))
  corners <- 2:(length(y) - 1)
  corners[which.min(sapply(corners, function(k) error(1:k) + error(k:length(y))))]
}

plain_affinity <- function(m) crossprod(sqrt(proportions(m, 2)))

plain_variable_tree <- function(m, method = "average") hclust(as.dist(1 - cor(m)), method)

# The method for rpart is that of the Aitchison tree's own benchmark.
plain_aitchison_tree <- function(parts, covariates) {
  method <- distance_method(aitchison_distances(parts))
  rpart::rpart(row ~ ., cbind(covariates, row = seq_len(nrow(parts))), method = method, xval = 0)
}

plain_modes <- function(x) {
  values <- sort(unique(x))
  counts <- tabulate(match(x, values))
  values[counts == max(counts)]
}

plain_pareto <- function(g) {
  counts <- sort(table(g), decreasing = TRUE)
  lines(barplot(counts, ylim = c(0, sum(counts))), cumsum(counts), type = "b")
}

plain_linlin <- function(y, fitted, over, under) {
  mean(over * pmax(fitted - y, 0) + under * pmax(y - fitted, 0))
}

plain_fences <- function(y) {
  hinges <- fivenum(y)[c(2, 4)]
  hinges + c(-1.5, 1.5) * diff(hinges)
}

plain_roc_hull <- function(truth, score) {
  hits <- truth[order(score, decreasing = TRUE)]
  points <- cbind(cumsum(!hits) / sum(!hits), cumsum(hits) / sum(hits))
  points[chull(points), ]
}

cost_interval <- function(counts, costs) {
  n <- sum(counts)
  c(sum(counts * costs), quantile(c(costs) %*% rmultinom(2000, n, counts), c(0.025, 0.975))) / n
}

plain_expected_cost <- function(truth, a, loss) cost_interval(table(truth, a), loss)

plain_cost_difference <- function(truth, a, b, loss) {
  cost_interval(c(table(truth, a, b)), c(loss, loss) - c(loss[, c(1, 1, 2, 2)]))
}

plain_632 <- function(d, n_boot) {
  error <- function(train, test) {
    mean(predict(rpart::rpart(y ~ ., train, xval = 0), test, type = "class") != test$y)
  }
  left_out <- replicate(n_boot, {
    rows <- sample(nrow(d), replace = TRUE)
    error(d[rows, ], d[-rows, ])
  })
  apparent <- error(d, d)
  c(apparent, 0.368 * apparent + 0.632 * mean(left_out))
}

conditional_means <- function(m, centre, covariance) {
  for (i in which(!complete.cases(m))) {
    gap <- is.na(m[i, ])
    pull <- solve(covariance[!gap, !gap], m[i, !gap] - centre[!gap])
    m[i, gap] <- centre[gap] + covariance[gap, !gap] %*% pull
  }
  m
}

plain_impute_em <- function(m) {
  fit <- lavaan::lavCor(as.data.frame(m), missing = "ml", output = "sampstat")
  conditional_means(m, fit$mean, unclass(fit$cov))
}

plain_impute_regression <- function(m) conditional_means(m, colMeans(na.omit(m)), cov(na.omit(m)))

plain_grubbs <- function(x) {
  left <- x
  while (outliers::grubbs.test(left)$p.value < 0.05) left <- outliers::rm.outlier(left)
  length(x) - length(left)
}

plain_neighbour_distance <- function(m, k) {
  apply(as.matrix(dist(m)), 2, function(to) sort(to, partial = k + 1)[k + 1])
}

plain_cluster_radius <- function(m, k) {
  fit <- kmeans(m, k, nstart = 10)
  distances <- sqrt(rowSums((m - fitted(fit))^2))
  distances / ave(distances, fit$cluster, FUN = function(x) quantile(x, 0.75) + 3 * IQR(x))
}

plain_som <- function(m, side, epochs) {
  class::batchSOM(m, class::somgrid(side, side), seq(side / 2, 0.5, length.out = epochs))
}

plain_gain <- function(x, y) {
  bits <- function(counts) -rowSums(counts * log2(counts / rowSums(counts)), na.rm = TRUE)
  total <- t(tabulate(y))
  if (is.factor(x)) return((bits(total) - sum(bits(table(x, y)))) / length(y))
  below <- apply(diag(nlevels(y))[y[order(x)], ], 2, cumsum)
  (bits(total) - min(bits(below) + bits(t(c(total) - t(below))))) / length(y)
}

plain_maxdiff <- function(x, bins) {
  x <- sort(x)
  widest <- sort(order(diff(x), decreasing = TRUE)[seq_len(bins - 1)])
  (x[widest] + x[widest + 1]) / 2
}

plain_discretize <- function(x, bins) cut(x, c(-Inf, plain_maxdiff(x, bins), Inf), right = FALSE)

plain_smooth <- function(x, depth) {
  rows <- order(x)
  replace(x, rows, rep(colMeans(matrix(x[rows], depth)), each = depth))
}

plain_decimal_scale <- function(x) x / 10^(floor(log10(max(abs(x)))) + 1)

plain_ssa <- function(x, window, rank) {
  times <- embed(seq_along(x), window)
  trajectory <- matrix(x[times], ncol = window)
  basis <- eigen(crossprod(trajectory), symmetric = TRUE)$vectors[, seq_len(rank)]
  c(rowsum(c(tcrossprod(trajectory %*% basis, basis)), c(times))) / tabulate(times)
}

plain_gapfill <- function(x, window, rank) {
  gaps <- is.na(x)
  x[gaps] <- mean(x, na.rm = TRUE)
  repeat {
    before <- x[gaps]
    x[gaps] <- plain_ssa(x, window, rank)[gaps]
    if (max(abs(x[gaps] - before)) < 1e-6) return(x)
  }
}
