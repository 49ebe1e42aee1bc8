"""What makes a sourced file stale."""

import shutil
from pathlib import Path

import pytest

from r_compat import RSession
from r_compat._fingerprint import source_digest
from r_compat._recorder import Recorder
from r_compat._store import ReferenceFileError

RELEASED = Path(__file__).parents[1] / "data" / "reference_format_1"
SAME = [
    ("x <- 1", "# it's new\n\n  x <- 1  # say \"one\n#"),
    ("f(a,\n  b)", "f(a, # first\r\n# 100%\r\n\tb)\r\n"),
    ("x <- '\\\\' # a", "x <- '\\\\' # b"),
    ('r"(\\)" # a', 'r"(\\)" # b'),
    ("5 %% 2 # a%", "5 %% 2 # b%"),
]
DIFFERENT = [
    ('col <- "#FF0000"', 'col <- "#00FF00"'),
    ("x <- 'a\\'#1'", "x <- 'a\\'#2'"),
    ("d$`#1`", "d$`#2`"),
    ("a %#% 1", "a %#% 2"),
    ('r"-(a)"#1)-"', 'r"-(a)"#2)-"'),
    ("R'[a'#1]'", "R'[a'#2]'"),
    ('"a\n\n# b"', '"a\n# b"'),
    ('"a\n  b"', '"a\nb"'),
    ("a # c\n-1", "a -1"),
    ("x < -1", "x <-1"),
    ("x <- 1", "# x <- 1"),
]


@pytest.mark.parametrize(("one", "other"), SAME + DIFFERENT)
def test_a_digest_changes_when_what_r_parses_does(r, tmp_path, one, other):
    digests = set()
    for text in (one, other):
        (tmp_path / "a.R").write_bytes(text.encode())
        digests.add(source_digest(tmp_path / "a.R"))
    code = "identical(str2expression(one), str2expression(gsub('\\r', '', other)))"
    assert (len(digests) == 1) == r(code, one=one, other=other) == ((one, other) in SAME)


def test_a_reference_of_format_1_replays_and_still_goes_stale(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)

    def replay():
        r = Recorder("test_twice", tmp_path, tmp_path / "test_twice.json", "replay", RSession())
        r.source(tmp_path / "helpers.R")
        return r("twice(x)", x=[1.5, 4.0]).tolist()

    assert replay() == [3, 8]
    (tmp_path / "helpers.R").write_text("twice <- function(x) 3 * x\n")
    with pytest.raises(ReferenceFileError, match=r"helpers\.R has changed"):
        replay()
