"""The map's entries for ipred, randomForest and ranger, on recorded runs of R."""


def test_bagging_and_its_predictions_agree(ported):
    fit, *_ = ported(
        """
        set.seed(1)
        d <- rpart::kyphosis[c("Kyphosis", "Age", "Start")]
        fit <- ipred::bagging(Kyphosis ~ ., d, nbagg = 10, ns = 20, coob = TRUE)
        predict(fit, d)
        ipred::bagging(mpg ~ wt, mtcars, nbagg = 2, control = rpart::rpart.control(minsplit = 9))
        """,
        "agrees",
    )
    assert fit.python.endswith("nbagg=10, ns=20, seed=1)")


def test_forests_take_x_and_y_and_drop_what_r_omits(ported):
    by_columns, omitting = ported(
        """
        set.seed(1); d <- iris[seq(150, 1, -3), ]
        randomForest::randomForest(d[1:4], d$Species, ntree = 3, sampsize = c(4, 5, 6))
        randomForest::randomForest(Ozone ~ ., airquality[1:30, ], ntree = 3, na.action = na.omit)
        """,
        "agrees",
    )
    assert "sampsize=[4, 5, 6]" in by_columns.python
    assert ".dropna()" in omitting.python


def test_forests_are_compared_only_as_far_as_other_draws_allow(ported):
    calls = ported(
        """
        set.seed(1); d <- mtcars[c("mpg", "wt", "hp", "qsec", "drat")]
        fit <- randomForest::randomForest(mpg ~ ., d, ntree = 3, maxnodes = 4)
        predict(fit, d[1:3, ]); randomForest::importance(fit)
        randomForest::randomForest(mpg ~ ., d, ntree = 200, keep.forest = FALSE)
        ranger::ranger(mpg ~ ., d, num.trees = 200, write.forest = FALSE, num.threads = 1)
        """
    )
    assert [call.status for call in calls] == [
        "agrees",
        "not_covered",
        "not_covered",
        "agrees",
        "agrees",
    ]
    assert "mtry=2" in calls[-1].python  # ranger's default for numbers is not randomForest's
