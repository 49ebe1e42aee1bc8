"""The pytest plugin: the `r` fixture and ``--r=replay|check|record``.

Every pytest run imports this module, even in projects that know nothing of it. So it loads nothing
heavy until a test asks for `r`, and uses only what old releases of pytest and pluggy have.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

from r_compat._orphans import find_orphans, reference_name

if TYPE_CHECKING:
    from r_compat._recorder import Recorder
    from r_compat._session import RSession

_OPTION, _SHORT_OPTION = "--r-compat", "--r"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("r_compat").addoption(
        _OPTION,
        choices=["replay", "check", "record"],
        default="replay",
        help="replay R's stored answers (default), check them against live R, or record them; "
        f"{_SHORT_OPTION} for short",
    )
    parser.addini("r_references", "folder of R's stored answers", default="reference_outputs")


@pytest.hookimpl(trylast=True)
def pytest_load_initial_conftests(parser: pytest.Parser, args: list[str]) -> None:
    """Spell out the short option, unless it is the project's own. Registering it could clash."""
    for position, argument in enumerate(args):
        name, equals, value = argument.partition("=")
        if name == _SHORT_OPTION and argument in parser.parse_known_and_unknown_args(args)[1]:
            args[position] = _OPTION + equals + value


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "live_r: needs a running R, so --r=replay leaves it out")
    config.pluginmanager.register(_Run(config), _Run.NAME)


class _Run:
    """What one run of pytest has collected, and how its tests ended."""

    NAME = "r_compat-run"

    def __init__(self, config: pytest.Config) -> None:
        self.mode = config.getoption(_OPTION)
        self.folder = config.rootpath / config.getini("r_references")
        self.names: dict[pytest.Item, str] = {}
        self.passed: set[str] = set()
        self._orphans: list[str] = []

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.names[item] = item.nodeid  # pytest-xdist may later add its group to the id

    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        live = [item for item in items if item.get_closest_marker("live_r")]
        if live and self.mode == "replay":
            config.hook.pytest_deselected(items=live)
            items[:] = [item for item in items if not item.get_closest_marker("live_r")]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        config = session.config
        # Naming tests, or rerunning the failed ones, collects only part of a module.
        partial = any("::" in argument for argument in config.args) or config.getoption("lf", False)
        if self.folder.is_dir() and not partial:
            uses_r = {
                name: "r" in getattr(item, "fixturenames", ()) for item, name in self.names.items()
            }
            self._orphans = find_orphans(config.rootpath, self.folder, uses_r)
            getattr(config, "workeroutput", {})["r_orphans"] = self._orphans

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call":
            (self.passed.add if report.passed else self.passed.discard)(report.nodeid)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """Under pytest-xdist only the workers collect."""
        self._orphans = getattr(node, "workeroutput", {}).get("r_orphans", [])

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._orphans:
            terminalreporter.section("orphaned R references, which no test uses", yellow=True)
            terminalreporter.line("\n".join(self._orphans))


@pytest.fixture(scope="session")
def r_session() -> Iterator[RSession]:
    """The live R behind `r`. It starts at its first call, and records nothing."""
    from r_compat._session import RSession

    session = RSession()
    yield session
    session.close()


@pytest.fixture
def r(request: pytest.FixtureRequest, r_session: RSession) -> Iterator[Recorder]:
    """Call R as with an `RSession`; the answers are stored, so the test also runs without R."""
    from r_compat._recorder import Recorder

    run: Any = request.config.pluginmanager.get_plugin(_Run.NAME)
    test = run.names[request.node]
    path = run.folder / reference_name(test)
    recorder = Recorder(test, request.config.rootpath, path, run.mode, r_session)
    yield recorder
    recorder.finish(request.node.nodeid in run.passed)
