def test_a_tree_and_its_methods_agree(ported):
    fit, *_ = ported(
        """
        library(rpart)
        set.seed(1)
        fit <- rpart(Kyphosis ~ Age + Start, kyphosis, control = rpart.control(minsplit = 10))
        predict(prune(fit, cp = 0.1), kyphosis[1:2, ], type = "class")
        """,
        "agrees",
    )
    assert fit.python == "tree.rpart('Kyphosis ~ Age + Start', kyphosis, minsplit=10, seed=1)"
