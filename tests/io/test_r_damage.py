"""Damaged, over-nested and oversized R files are refused quickly, in bounded memory."""

import gzip
import random
import struct
import time
import tracemalloc
import warnings

import pytest

from statmine import InputError
from statmine.io import read_rds, read_table

HEADER = b"X\n" + struct.pack(">3i", 2, 0x040500, 0x020300)
SAMPLE = """f <- compiler::cmpfun(function(a) g(a + 1)); environment(f) <- globalenv()
e <- new.env(FALSE, emptyenv()); e$e <- e
x <- list(
  items = rep(list(1.5, "a", 2:1), 67),
  d = data.frame(i = 3:1, f = factor(c("a", NA, "é")), t = .POSIXct(1:3, "UTC"),
                 s = c("a", NA, "")),
  m = matrix(1:4 / 2, 2, dimnames = list(NULL, c("a", "b"))), n = as.character(1:2), ts = ts(1:3),
  table = table(1:2, 1:2, 1:2), lt = as.POSIXlt("2020-01-01", "UTC"), dist = dist(1:3),
  zoo = zoo::zoo(1:2, .Date(1:2)), period = lubridate::hours(1), f = f, e = e,
  labelled = haven::labelled_spss(1:2, c(a = 1L), 2L), long = rep(c("a", "ninebytes"), 110))
list(serialize(x, NULL), serialize(x, NULL, ascii = TRUE), serialize(x$d, NULL))"""
WORDS = [0, 1, 2, -1, -2, 9, 16, 19, 238, 254, 255, 511, 1026, 2**24, 2**31 - 1, -(2**31)]


def words(*values):
    return struct.pack(f">{len(values)}i", *values)


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, size = rng.randrange(len(content)), rng.randrange(1, 40)
        match rng.randrange(8):
            case 0:
                del content[at : at + size]
            case 1:
                content[at:at] = content[rng.randrange(len(content)) :][:size]
            case 2 | 3:
                content[at : at + 4] = words(rng.choice(WORDS))
            case 4 | 5:
                content[at] = rng.randrange(256)
            case _:
                content[at] ^= 1 << rng.randrange(8)
    return bytes(content)


def fuzz(samples, path, seed, count):
    """How many mutants were read. The rest must be refused by name, with no stray error."""
    rng, read = random.Random(seed), 0
    for _ in range(count):
        path.write_bytes(mutated(rng.choice(samples), rng))
        start = time.process_time()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                read_rds(path)
                read += 1
            except InputError as error:
                cause = error.__cause__  # only read_rds's last resort leaves one
                assert cause is None, repr(cause)
        assert time.process_time() - start < 5
    return read


def test_fuzz(r, tmp_path):
    assert 100 < fuzz(r(SAMPLE), tmp_path / "x.rds", seed=1, count=600) < 500


@pytest.mark.parametrize("compress", ["FALSE", "'gzip'", "'bzip2'", "'xz'", "'zstd'"])
def test_a_file_cut_anywhere_is_refused(r, tmp_path, compress):
    save = f"saveRDS(head(iris, 2), f, compress = {compress})"
    content = r(f"f <- tempfile(); {save}; readBin(f, 'raw', 1e4)")
    for size in range(1, len(content)):
        (path := tmp_path / "x.rds").write_bytes(content[:size])
        with pytest.raises(InputError, match="damaged"):
            read_table(path)


def test_a_changed_value_fails_the_checksum(tmp_path):
    size = 2**18 - len(HEADER) - 8  # the value ends with the reader's first block
    content = bytearray(gzip.compress(HEADER + words(24, size) + bytes(size), 0))
    content[1000] = 1
    (path := tmp_path / "x.rds").write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read_rds(path)


def compact_range(count):
    about = words(238, 2, 1, 9, 14) + b"compact_intseq" + words(254)
    return about + words(14, 3) + struct.pack(">3d", count, 1, 1) + words(254)


HOSTILE = {
    "false length": (words(14, 10**9), "cut short"),
    "false list": (words(19, 2**31 - 1, 254), "cut short"),
    "false strings": (words(16, 2**31 - 1, 9, 0), "cut short"),
    "false string": (words(16, 1, 9, 2**31 - 1), "cut short"),
    "long vector": (words(14, -1, 2**20, 0), "over 10 GB"),
    "zeros": (bytes(10**8), "damaged"),
    "nested lists": (words(19, 1) * 10**6 + words(254), "nested more than 20,000"),
    "nested calls": (words(6) * 10**6, "nested more than 20,000"),
    "deep lists": (words(19, 1) * 301 + words(254), "nested over 300"),
    "range": (compact_range(2e9), "expand to over 50,000,000"),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_refusals_take_little_memory(tmp_path, name):
    body, message = HOSTILE[name]
    (path := tmp_path / "x.rds").write_bytes(gzip.compress(HEADER + body, 1))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message) as refusal:
            read_rds(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 30e6
    assert ("damaged" in str(refusal.value)) == (message in {"cut short", "damaged"})


def test_the_deepest_list_allowed_is_read(tmp_path):
    (path := tmp_path / "x.rds").write_bytes(HEADER + words(19, 1) * 300 + words(13, 1, 7))
    value = read_rds(path)
    for _ in range(300):
        (value,) = value
    assert value == 7


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,b\n1,2\n", "not written by R's `saveRDS`"),
        (b"RDX1\n" + bytes(20), "R before 1.4"),
        (b"X\n" + words(4, 0, 0), "version 4"),
    ],
)
def test_other_formats_are_named(tmp_path, content, message):
    (path := tmp_path / "x.rds").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_rds(path)
