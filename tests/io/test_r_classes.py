"""Each way in which R stores a value, and each class whose meaning lies in its attributes."""

import numpy as np
import pandas as pd
import pytest

from r_compat import EXACT, assert_matches
from statmine import EstimateWarning, InputError
from statmine.cluster import Dissimilarity, pam
from statmine.io import read_rds, read_table


@pytest.fixture
def saved(r, tmp_path):
    """A file that holds the R value `x`, with its bytes as R wrote them."""

    def saved(code, save="saveRDS(x, f)"):
        path = tmp_path / "x.rds"
        path.write_bytes(r(f"x <- {code}; f <- tempfile(); {save}; readBin(f, 'raw', 1e7)"))
        return path

    return saved


EVERY_TYPE = r"""list(
  down = 12:1, years = data.frame(year = 2020:2011), negative = 2:-3, doubles = as.double(5:1),
  large = 3000000002:3e9, sorted = sort(c(b = 2, a = 1)), wrapped = sort(c("b", "a")),
  integers = as.character(c(100000L, NA)), numbers = as.character(c(1e5, 0.1 + 0.2, NaN, NA, -Inf)),
  raw = as.raw(c(0, 255)), complex = c(1i, NA), real = c(NA, NaN, Inf, -0.1, 5e-324),
  text = c("", " a\tb\n\\n'?", NA, "NA", "é", iconv("ü", "UTF-8", "latin1")),
  logical = c(NA, TRUE), pairs = pairlist(a = 1, b = NULL))"""
LAYOUTS = {
    "gzip": "saveRDS(x, f)",
    "version 2": "saveRDS(x, f, version = 2, compress = 'bzip2')",
    "zstd": "saveRDS(x, f, compress = 'zstd')",
    "little-endian": "writeBin(serialize(x, NULL, xdr = FALSE), f)",
    "hexadecimal": "writeBin(serialize(x, NULL, ascii = NA), f)",
    "ascii": "saveRDS(x, f, ascii = TRUE, version = 2)",
    "windows": "writeLines(rawToChar(serialize(x, NULL, TRUE)), f); "
    "writeLines(readLines(f), f, sep = '\\r\\n')",
    "workspace": "save(list = names(x), envir = list2env(x), file = f, compress = 'xz')",
    "ascii workspace": "save(list = names(x), envir = list2env(x), file = f, ascii = TRUE)",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_type_in_every_layout(r, saved, layout):
    found = read_rds(saved(EVERY_TYPE, LAYOUTS[layout]))
    assert_matches(found, r("x"), EXACT)
    assert found["down"].tolist() == list(range(12, 0, -1))


def test_numbers_as_text_keep_the_options_that_made_them(saved):
    code = "local({old <- options(scipen = 99); on.exit(options(old)); as.character(c(1e5, 1e-7))})"
    assert read_rds(saved(code)).tolist() == ["100000", "0.0000001"]


@pytest.mark.live_r
def test_numbers_as_text_are_spelled_as_in_r(r_session, tmp_path):
    code = """set.seed(1); n <- 5000
    x <- signif(rnorm(n), sample(16, n, TRUE)) * 10^sample(-20:20, n, TRUE)
    x <- c(x, round(x), NaN, Inf); i <- c(1e5L, -(1:300))
    saveRDS(list(as.character(x), as.character(i)), f); list(paste(x), paste(i))"""
    expected = r_session(code, f=tmp_path / "x.rds")
    assert_matches(read_rds(tmp_path / "x.rds"), expected, EXACT)


WORDS = "c('', NA, 'ninebytes', 'é', 'a\\tb', '\\t', strrep('x', 2313), strrep('y', 4105), 'NA')"


@pytest.mark.live_r
@pytest.mark.parametrize("xdr", ["TRUE", "FALSE"])
@pytest.mark.parametrize(
    "odd", ["NULL", "iconv('Ã©', 'UTF-8', 'latin1')", "strrep('z', 3e5)", "'\\xe9'"]
)
def test_long_vectors_of_text(r_session, tmp_path, odd, xdr):
    code = f"""set.seed(1); words <- c(sample({WORDS}, 2000, TRUE), {odd}, paste0("id", 1:40000))
    x <- list(frame = data.frame(a = words, b = rev(words)), vector = words, after = "end")
    writeBin(serialize(x, NULL, xdr = {xdr}), f); x"""
    expected = r_session(code, f=tmp_path / "x.rds")
    found = read_rds(tmp_path / "x.rds")
    if odd == "'\\xe9'":  # R's console shows this byte as \xe9, and its converter as <e9>
        expected["frame"] = expected["frame"].replace("<e9>", r"\xe9")
        expected["vector"][2000] = r"\xe9"
    pd.testing.assert_frame_equal(found["frame"], expected["frame"])
    assert found["vector"].tolist() == expected["vector"].tolist()
    assert found["after"] == "end"


@pytest.mark.live_r
@pytest.mark.parametrize("xdr", ["TRUE", "FALSE"])
def test_long_lists(r_session, tmp_path, xdr):
    code = f"""kinds <- list(1.5, NA_real_, c(NA, NaN), NA, TRUE, c(1L, NA), 3L, 1i, raw(3),
      "é", c("a", NA), NA_character_, iconv("Ã©", "UTF-8", "latin1"), character(), numeric(), NULL,
      c(a = 1), 5:-1, as.double(1:3), as.character(1:2), matrix(1:4, 2), 1:300,
      list(1), sin(1:300), 2147483646:2147483647, -2147483646:-2147483647)
    set.seed(1); x <- sample(kinds, 4000, TRUE); writeBin(serialize(x, NULL, xdr = {xdr}), f)"""
    r_session(code, f=(path := tmp_path / "x.rds"))
    assert r_session("identical(found, x)", found=read_rds(path))


def test_text_with_no_declared_encoding(saved):
    path = saved(r"data.frame(x = rep('caf\xe9', 300))", "saveRDS(x, f, compress = FALSE)")
    assert set(read_table(path).x) == {r"caf\xe9"}
    assert set(read_table(path, encoding="cp1252").x) == {"café"}
    path.write_bytes(path.read_bytes().replace(b"\5UTF-8", b"\6CP1251"))
    assert set(read_table(path).x) == {"cafй"}


def test_code_is_skipped_and_slots_are_read(saved):
    code = """local({
      e <- new.env(parent = emptyenv()); e$self <- e; delayedAssign("p", stop(), globalenv(), e)
      setClass("K", representation(n = "numeric", none = "ANY"), where = globalenv())
      list(e, e, asNamespace("stats"), sum, expression(a), new("externalptr"), quote(a),
           str2lang(paste0("x", 1:3000, collapse = "+")), new("K", n = 2), "end")})"""
    assert read_rds(saved(code)) == [
        *["<environment>"] * 3,
        *["<function>", "<expression>", "<pointer>", "a", "<call>"],
        {"n": 2, "none": None, "class": "K"},
        "end",
    ]


def test_an_empty_workspace(saved):
    assert read_rds(saved("1", "suppressWarnings(save(list = character(), file = f))")) == {}


SURVEY = """data.frame(
  agree = haven::labelled_spss(c(2, 1, 99, NA), c(no = 1, yes = 2, refused = 99), 99, label = "Q1"),
  age = haven::labelled_spss(c(31, 99, -8, 40), c(unknown = 99), 99, c(-9, -1)),
  count = haven::labelled(c(1L, 5L, NA, 2L), c(one = 1L)),
  sex = haven::labelled(c("m", "f", "m", "f"), c(male = "m", female = "f")))"""


def test_declared_missing_codes_are_missing(saved):
    path = saved(SURVEY)
    for survey in (read_rds(path), read_table(path)):
        assert_matches(survey.age, [31, np.nan, np.nan, 40], EXACT)
        assert survey.agree.dtype == pd.CategoricalDtype(["no", "yes"])
        assert survey.agree.cat.codes.tolist() == [1, 0, -1, -1]
    assert survey.attrs["labels"] == {"agree": "Q1"}
    assert_matches(read_table(path, labels=False).agree, [2, 1, np.nan, np.nan], EXACT)
    assert read_table(path, na_values=1).agree.count() == 1


@pytest.mark.live_r
@pytest.mark.parametrize("labels", [True, False])
@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_labelled_columns_are_as_from_spss_and_stata(r_session, tmp_path, kind, labels):
    stata = """data.frame(q = haven::labelled(c(2, 1, haven::tagged_na("a")),
      c(no = 1, yes = 2, refused = haven::tagged_na("a"))), f = factor(c("b", NA, "a")))"""
    rds, other = tmp_path / "x.rds", tmp_path / f"x.{kind}"
    code = f"x <- {SURVEY if kind == 'sav' else stata}; saveRDS(x, a); haven::write_{kind}(x, b); 1"
    r_session(code, a=rds, b=other)
    ours, theirs = (read_table(path, labels=labels) for path in (rds, other))
    assert_matches(ours, theirs, EXACT)
    assert ours.attrs == theirs.attrs
    categories = [table.select_dtypes("category") for table in (ours, theirs)]
    pd.testing.assert_frame_equal(*categories)


def test_distances(r, saved):
    found = read_rds(saved("dist(USArrests[1:12, ], 'manhattan')"))
    assert isinstance(found, Dissimilarity)
    assert found.metric == "manhattan"
    assert_matches(found.to_frame(), r("as.matrix(x)"), EXACT)
    for d in (found, r("x")):
        assert list(pam(d, 3).labels + 1) == list(r("cluster::pam(x, 3)$clustering"))
        assert r("attr(x, 'call') <- NULL; identical(d, x)", d=d)
    gower = saved("cluster::daisy(iris[c(1, 60, 120), ])")
    assert_matches(read_table(gower), r("as.matrix(x)"), EXACT)


DAYS = "as.Date('2020-02-28') + c(0, 2)"
MONTHS = pd.period_range("2020-11", periods=2, freq="M")
NOON = pd.DatetimeIndex(["2020-06-01 12:00", "2020-06-01 12:01"], tz="Asia/Tokyo")
INDEXES = {
    "days": (DAYS, pd.DatetimeIndex(["2020-02-28", "2020-03-01"])),
    "months": ("zoo::as.yearmon(2020 + 10:11 / 12)", MONTHS),
    "quarters": (
        "zoo::as.yearqtr(c(1960.75, 1961))",
        pd.period_range("1960Q4", "1961Q1", freq="Q"),
    ),
    "times": ("as.POSIXct('2020-06-01 12:00', 'Asia/Tokyo') + c(0, 60)", NOON),
}


@pytest.mark.parametrize("kind", INDEXES)
def test_zoo_and_xts_keep_their_times(saved, kind):
    index, expected = INDEXES[kind]
    code = f"list(zoo::zoo(3:4, {index}), xts::xts(cbind(a = 3:4, b = 5:6), {index}))"
    series, table = read_rds(saved(code))
    assert series.to_dict() == table.a.to_dict() == dict(zip(expected, [3, 4], strict=True))
    assert str(getattr(table.index, "tz", None)) == str(getattr(expected, "tz", None))


def test_zoo_of_factors_and_of_numbers(saved):
    series = read_rds(saved("zoo::zoo(factor(c('b', 'a')), c(0.5, 7))"))
    assert series.to_dict() == {0.5: "b", 7: "a"}


@pytest.mark.parametrize("zone", ["UTC", "America/New_York", "Australia/Lord_Howe", ""])
def test_posixlt(r, saved, zone):
    # The hours around the end of summer time, when the clock shows the same time twice.
    moments = "c(1604206800 + 1800 * 0:4, 1586010600 + 900 * 0:4, NA, -1e9 + 0.25)"
    code = f"data.frame(id = 1:12); x$t <- as.POSIXlt(.POSIXct({moments}), '{zone}')"
    found = read_table(saved(code)).t
    assert_matches((found - pd.Timestamp(0, tz="UTC")).dt.total_seconds(), r(moments), EXACT)
    assert str(found.dt.tz) == (zone or "UTC")


def test_posixlt_whose_fields_were_changed(r, saved):
    code = "as.POSIXlt('2020-01-31 10:00', 'UTC'); x$mon <- c(1L, 13L); x$min <- 90L"
    assert list(read_rds(saved(code))) == list(r("as.POSIXct(x)"))


def test_a_zone_that_only_r_knows_keeps_the_moment(saved):
    assert read_rds(saved(".POSIXct(60, 'UTC+3')")) == pd.Timestamp(60, unit="s", tz="UTC")


@pytest.mark.parametrize(
    "code",
    [
        "lubridate::hms(c('1:20:05', NA, '49:00:00'), quiet = TRUE)",
        "lubridate::dseconds(c(4805, NA, 176400))",
        "lubridate::days(c(0, NA, 2)) + lubridate::seconds(c(4805, 0, 3600))",
        "hms::hms(c(4805, NA, 176400))",
        "as.difftime(c(4805, NA, 176400) / 604800, units = 'weeks')",
        "structure(c(4805L, NA, 176400L), class = 'ITime')",
    ],
    ids=["period", "duration", "days", "hms", "weeks", "itime"],
)
def test_durations(saved, code):
    alone, table = read_rds(saved(f"{code}; d <- data.frame(i = 1:3); d$x <- x; x <- list(x, d)"))
    for found in (alone, table.x):
        assert_matches(pd.Series(found).dt.total_seconds(), [4805, np.nan, 176400], EXACT)


def test_periods_of_months_and_intervals(r, saved):
    code = """data.frame(period = lubridate::period(c("1y 1m 2d 1H", NA)),
      stay = lubridate::interval(as.Date("2020-01-01"), as.Date(c("2019-03-01", NA))))"""
    found = read_table(saved(code))
    start = found["stay.start"][0]
    assert start + found.period[0] == r("lubridate::int_start(x$stay)[1] + x$period[1]")
    assert found["stay.end"][0] == pd.Timestamp("2019-03-01", tz="UTC")
    assert found.iloc[1].isna().tolist() == [True, False, True]


def test_integer64(r, saved):
    # The third has the bits of R's NA as a double.
    numbers = [2**63 - 1, -1, -4294965342, 0]
    words = ", ".join(f"'{number}'" for number in numbers)
    found = read_table(saved(f"data.frame(n = bit64::as.integer64(c({words}, NA)))"))
    assert found.n.tolist() == [*numbers, pd.NA]


def test_a_flat_table(r, saved):
    found = read_rds(saved("ftable(Titanic, row.vars = 1:2)"))
    assert_matches(found, r("Titanic"), EXACT)


def test_odd_frames(saved):
    code = """data.frame(f = structure(c(1L, 3L), levels = c("a", "b", "a"), class = "factor"))
    x$m <- matrix(list(1, "a", 2, "b"), 2); x$cube <- array(1:4, c(2, 1, 2)); x$l <- list(1:2, sum)
    x$inner <- data.frame(day = as.Date("2020-01-01") + 0:1)"""
    found = read_table(saved(code))
    assert list(found) == ["f", "m.1", "m.2", "cube.1", "cube.2", "l", "inner.day"]
    assert found.iloc[1].tolist() == ["a", "a", "b", 2, 4, "<function>", pd.Timestamp("2020-01-02")]


def test_an_unknown_class_is_named(saved):
    code = """data.frame(id = 1:2); x$height <- structure(c(5, 6), unit = "feet", class = "measure")
    x$pair <- vctrs::new_rcrd(list(a = 1:2, b = 3:4, c = 5:6), class = "ratio")"""
    with pytest.warns(EstimateWarning) as caught:
        found = read_table(saved(code))
    assert [str(warning.message).split(" is unknown")[0] for warning in caught] == [
        "In `height`, R's class 'measure'",
        "In `pair`, R's class 'ratio'",
    ]
    assert found.iloc[1].tolist() == [2, 6, 2, 4, 6]
    with pytest.warns(EstimateWarning, match="In the file, R's class 'roman'"):
        assert read_rds(saved("as.roman(4)")) == 4


def test_infinite_times_are_named(saved):
    with pytest.warns(EstimateWarning, match="In `end`, infinite times"):
        assert read_table(saved("data.frame(end = .Date(c(0, Inf)))")).end.count() == 1


def test_one_bad_object_leaves_the_others(saved):
    code = """list(good = 1:2, huge = 1:1e12, odd = structure(1, class = "difftime"),
      deep = Reduce(function(x, i) list(x), 1:400, 1),
      fit = structure(list(a = 1), class = "rpart"))"""
    path = saved(code, "save(list = names(x), envir = list2env(x), file = f)")
    with pytest.warns(EstimateWarning) as caught:
        found = read_rds(path)
    assert found.pop("good").tolist() == [1, 2]
    assert found.pop("fit") == {"a": 1}
    assert found == dict.fromkeys(["huge", "odd", "deep"], "<unreadable>")
    messages = [str(warning.message) for warning in caught]
    assert [message.split("`")[1] for message in messages] == ["huge", "odd", "deep", "fit"]
    assert not any("damaged" in message for message in messages)
    assert read_table(path, sheet="good").V1.tolist() == [1, 2]


def test_sheet_picks_from_a_list_or_is_refused(saved):
    assert read_table(saved("list(a = cars, b = women)"), sheet="b").shape == (15, 2)
    with pytest.raises(InputError, match="`sheet` has nothing to choose"):
        read_table(saved("women"), sheet="height")
