"""The map's entries for forecast accuracy and the periodogram."""


def test_accuracy_and_the_periodogram(ported):
    rows = ported("""
        past <- window(ldeaths, end = c(1978, 12))
        a <- forecast::accuracy(forecast::snaive(past, 12), ldeaths)
        a <- forecast::accuracy(c(1, 2, 3), c(2, 2, 5))
        p <- spectrum(lh, spans = c(3, 5), plot = FALSE)
        p <- spec.pgram(cbind(mdeaths, fdeaths), spans = 3, taper = 0, plot = FALSE)
    """)
    assert [row.status for row in rows] == ["not_covered"] + 4 * ["agrees"]
