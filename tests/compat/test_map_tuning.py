"""The map's entries for caret, caTools, pROC and ROCR, on recorded runs of R."""


def test_splits_agree(ported):
    rows = ported(
        """
        library(caret); set.seed(1); y <- mtcars$mpg
        createDataPartition(y, p = 0.7, list = FALSE); createFolds(y, 3, list = FALSE)
        createMultiFolds(y, 2, 2); createResample(y, 2); caTools::sample.split(mtcars$am)
        """,
        "agrees",
    )
    assert rows[0].python == "tuning.create_data_partition(y, p=0.7, seed=1)"


def test_a_tuned_tree_is_followed_to_its_final_model(ported):
    rows = ported(
        """
        library(caret); library(rpart); set.seed(1)
        fit <- train(Kyphosis ~ ., kyphosis, method = "rpart", trControl = trainControl("cv", 3))
        predict(fit, kyphosis[1:3, ], type = "prob"); varImp(fit); printcp(fit$finalModel)
        """,
        "agrees",
    )
    assert [row.python for row in rows] == [
        "tuning.train('Kyphosis ~ .', kyphosis, method='rpart', resampling='cv', number=3, seed=1)",
        "fit.final_model",
        "fit.predict(newdata=kyphosis_1_3, type='prob')",
        "fit.var_imp()",
        "final_model.printcp()",
    ]


def test_dropped_rows_and_a_tied_resample_are_named(ported):
    rows = ported(
        """
        library(caret); set.seed(1); d <- airquality[1:40, c("Ozone", "Temp")]
        fit <- train(Temp ~ ., d, method = "lm", na.action = na.omit,
          trControl = trainControl("none"))
        predict(fit, d)
        data(Zoo, package = "mlbench"); set.seed(1)
        train(type ~ ., Zoo, method = "rpart", tuneLength = 6, trControl = trainControl("cv", 5))
        """
    )
    rows = [row for row in rows if "tuning" in row.python or "predict" in row.python]
    assert [row.status for row in rows] == ["agrees", "corrected", "not_covered"]
    assert "drops the rows" in rows[1].note
    assert "tied" in rows[2].note


def test_judging_agrees(ported):
    rows = ported(
        """
        library(pROC); library(ROCR); y <- factor(mtcars$am); guess <- factor(mtcars$vs)
        caret::confusionMatrix(guess, y, positive = "1")
        caret::postResample(mtcars$qsec, mtcars$mpg)
        one <- roc(y, mtcars$mpg); two <- roc(y, mtcars$qsec, direction = "<")
        auc(one); ci.auc(one); coords(one, "best"); roc.test(one, two)
        scored <- prediction(mtcars$mpg, y); performance(scored, "prec", "rec")
        performance(scored, "auc")
        """,
        "agrees",
    )
    assert len(rows) == 11


def test_snipping_and_paths_name_what_r_leaves_stale_or_rounds(ported):
    fit, snipped, path = ported(
        """
        library(rpart); fit <- rpart(Mileage ~ ., cu.summary, na.action = na.omit, xval = 0)
        snip.rpart(fit, 2); path.rpart(fit, 3)
        """
    )
    assert (fit.status, snipped.status, path.status) == ("agrees", "corrected", "corrected")
    assert "snipped off" in snipped.note
    assert "9446.5" in path.note
