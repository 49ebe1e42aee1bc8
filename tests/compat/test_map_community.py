"""vegan's community functions through the map."""

SMALL = (
    "suppressMessages(library(vegan)); data(dune, dune.env); x <- dune[1:9, c(1:2, 6, 15:17, 19)]"
)


def test_tests_of_groups_port_however_their_data_are_given(ported):
    rows = ported(
        f"""{SMALL}; e <- dune.env[1:9, 1:3]; g <- gl(3, 3); set.seed(1)
        d <- vegdist(decostand(x, "total"), "horn")
        a <- adonis2(d ~ A1 + g, e, by = "margin", permutations = 19)
        a <- adonis2(x[1:8, ] ~ e$A1[1:8], method = "jaccard", binary = TRUE, permutations = 19)
        a <- adonis2(as.matrix(x) ~ ., e[1], permutations = how(nperm = 19, blocks = g))
        a <- anosim(x, g, 19)
        a <- mantel(d, d^2, "spearman", 19)
        b <- betadisper(vegdist(x, "hellinger"), g, "centroid")
        a <- permutest(b, pairwise = TRUE, permutations = 19)
        a <- TukeyHSD(b)
        """,
        "agrees",
    )
    assert "community.vegdist(d_3, 'jaccard', binary=True)" in rows[3].python


def test_ordinations_port(ported):
    ported(
        f"""{SMALL}; e <- data.frame(a = dune.env$A1[1:9], g = gl(3, 3)); set.seed(1)
        r <- rda(x ~ a + g, e)
        a <- anova(r, by = "terms", permutations = 19)
        a <- RsquareAdj(r)
        a <- scores(r, scaling = "sites")
        a <- envfit(r, e, 19, display = "lc")
        a <- ordiellipse(r, e$g, conf = 0.9, draw = "none")
        """,
        "agrees",
    )


def test_vegans_loss_of_a_table_is_a_correction_and_other_designs_are_not_covered(ported):
    lost, series = ported(
        f"""{SMALL}; set.seed(1)
        w <- suppressWarnings(wisconsin(cbind(x, absent = 0)))
        a <- suppressMessages(anosim(x, gl(3, 3), how(within = Within("series"))))
        """
    )[:2]
    assert lost.status == "corrected"
    assert series.status == "not_covered"
