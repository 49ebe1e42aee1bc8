"""Watch an R script, make its statistical calls in statmine, and compare."""
