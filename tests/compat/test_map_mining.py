"""The map's entries for nipals, outliers, e1071 and the readers, on recorded runs of R."""


def test_missing_data_outliers_and_naive_bayes_agree(ported):
    ported(
        """
        air <- airquality[1:40, 1:4]; d <- iris[seq(1, 150, 5), ]
        nipals::nipals(air, 2, startcol = 2, fitted = TRUE)
        lavaan::lavCor(air, missing = "ml")
        outliers::grubbs.test(air$Wind)
        fit <- e1071::naiveBayes(Species ~ ., d, laplace = 1)
        predict(fit, d[1:4, ]); predict(fit, d[1:4, 1:4], type = "raw")
        e1071::naiveBayes(Survived ~ ., Titanic)
        """,
        "agrees",
    )


def test_faults_are_named(ported):
    grubbs, _, bayes = ported(
        """
        outliers::grubbs.test(1:30, two.sided = TRUE)
        fit <- e1071::naiveBayes(iris[1], iris$Species)
        predict(fit, data.frame(Sepal.Length = 20))
        """
    )
    assert (grubbs.status, bayes.status) == ("corrected", "corrected")
    assert "underflow" in bayes.note


def test_files_are_read_as_they_were_at_the_call(ported):
    rows = ported(
        """
        cars <- mtcars[1:4, 1:3]; write.csv2(cars, "a b.csv"); saveRDS(cars, "a.rds")
        save(cars, file = "a.rda")
        read.csv2("a b.csv", row.names = 1, nrows = 3)
        readRDS("a.rds")
        load("a.rda")
        writeLines(c("x,y", "1,n/a", "2,3"), "a b.csv"); read.csv("a b.csv")
        unlink(c("a b.csv", "a.rds", "a.rda"))
        """
    )
    assert [row.status for row in rows] == ["agrees", "agrees", "agrees", "not_covered"]
    assert "`text=`" in rows[3].note
