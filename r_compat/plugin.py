"""The pytest plugin: the `r` fixture and ``--r=replay|check|record``.

Every pytest run imports this module, so it imports nothing heavy until a test asks for `r`.
"""

import hashlib
import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from r_compat._recorder import Recorder
    from r_compat._session import RSession

_PASSED = pytest.StashKey[bool]()
_LONGEST_NAME = 100


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("r_compat").addoption(
        "--r",
        dest="r_mode",
        choices=["replay", "check", "record"],
        default="replay",
        help="replay R's stored answers (default), check them against live R, or record them",
    )
    parser.addini("r_references", "folder of R's stored answers", default="reference_outputs")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "live_r: needs a running R, so --r=replay leaves it out")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if config.getoption("r_mode") == "replay":
        live = [item for item in items if item.get_closest_marker("live_r")]
        if live:
            config.hook.pytest_deselected(items=live)
            items[:] = [item for item in items if not item.get_closest_marker("live_r")]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.when == "call":
        item.stash[_PASSED] = report.passed
    return report


@pytest.fixture(scope="session")
def r_session() -> Iterator["RSession"]:
    """The live R behind `r`. It starts at its first call, and records nothing."""
    from r_compat._session import RSession

    session = RSession()
    yield session
    session.close()


@pytest.fixture
def r(request: pytest.FixtureRequest, r_session: "RSession") -> Iterator["Recorder"]:
    """Call R as with an `RSession`; the answers are stored, so the test also runs without R."""
    from r_compat._recorder import Recorder

    config, test = request.config, request.node.nodeid
    path = config.rootpath / config.getini("r_references") / reference_name(test)
    recorder = Recorder(test, path, config.getoption("r_mode"), r_session)
    yield recorder
    recorder.finish(request.node.stash.get(_PASSED, False))


def reference_name(test: str) -> Path:
    """One file per test, so that parallel workers never write the same one."""
    module, _, name = test.partition("::")
    safe = re.sub(r"[^a-z0-9_.\[\]-]+", "_", name.lower())[:_LONGEST_NAME]
    if safe != name:  # names that differ only in case or punctuation must not share a file
        safe += "-" + hashlib.sha256(name.encode()).hexdigest()[:8]
    return Path(module).with_suffix("") / f"{safe}.json"
