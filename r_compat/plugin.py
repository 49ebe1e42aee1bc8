"""The pytest plugin: the `r` fixture and ``--r=replay|check|record``.

Every pytest run imports this module, so it imports nothing heavy until a test asks for `r`.
"""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from r_compat._orphans import find_orphans, reference_name

if TYPE_CHECKING:
    from r_compat._recorder import Recorder
    from r_compat._session import RSession

_NAME = pytest.StashKey[str]()
_PASSED = pytest.StashKey[bool]()
_USES_R = pytest.StashKey[dict[str, bool]]()
_ORPHANS = pytest.StashKey[list[str]]()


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


def _folder(config: pytest.Config) -> Path:
    return config.rootpath / config.getini("r_references")


def pytest_itemcollected(item: pytest.Item) -> None:
    item.stash[_NAME] = item.nodeid  # pytest-xdist may later add its group to the id
    item.config.stash.setdefault(_USES_R, {})[item.nodeid] = "r" in getattr(
        item, "fixturenames", ()
    )


def pytest_collection_finish(session: pytest.Session) -> None:
    config = session.config
    # Naming tests, or rerunning the failed ones, collects only part of a module.
    partial = any("::" in argument for argument in config.args) or config.getoption("lf", False)
    if _folder(config).is_dir() and not partial:
        orphans = find_orphans(config.rootpath, _folder(config), config.stash.get(_USES_R, {}))
        config.stash[_ORPHANS] = getattr(config, "workeroutput", {})["r_orphans"] = orphans


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    """Under pytest-xdist only the workers collect."""
    node.config.stash[_ORPHANS] = getattr(node, "workeroutput", {}).get("r_orphans", [])


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if orphans := config.stash.get(_ORPHANS, []):
        terminalreporter.section("orphaned R references, which no test uses", yellow=True)
        terminalreporter.line("\n".join(orphans))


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

    config, test = request.config, request.node.stash[_NAME]
    path = _folder(config) / reference_name(test)
    recorder = Recorder(test, config.rootpath, path, config.getoption("r_mode"), r_session)
    yield recorder
    recorder.finish(request.node.stash.get(_PASSED, False))
