# Helpers of the analysis.
twice <- function(x) 2 * x  # exact
