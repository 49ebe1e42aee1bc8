"""The plugin, in a separate small project."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import r_compat
from r_compat._fingerprint import fingerprint, same_input
from r_compat._runtime import managed_prefix
from statmine._rformat.encode import encode

PREFIX = managed_prefix()  # found now, because pytester moves the home folder
PORT = """
from r_compat import assert_matches

def test_mean(r):
    x = {x}
    assert_matches(sum(x) / {n}, r("{code}", x=x))
"""


@pytest.fixture
def project(pytester, monkeypatch):
    def run(*options, with_r=False, x="[1.5, 2.5]", n=2, code="mean(x)"):
        monkeypatch.setenv("STATMINE_R_PREFIX", str(PREFIX if with_r else pytester.path / "none"))
        monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        pytester.makepyfile(test_port=PORT.format(x=x, n=n, code=code))
        result = pytester.runpytest_subprocess("-p", "no:hypothesispytest", *options)
        return result.ret, result.stdout.str()

    return run


def fails_with(outcome, message):
    status, output = outcome
    return status == 1 and message in output


def test_a_missing_reference_or_a_missing_r_fails(project):
    assert fails_with(project(), "has no answer to `mean(x)`")
    assert fails_with(project("--r=record"), "R is not installed")


@pytest.mark.live_r
def test_record_replay_and_check(project, pytester):
    assert project("--r=record", with_r=True)[0] == 0
    assert project()[0] == 0
    assert fails_with(project(n=3), "Python 1.333")
    assert fails_with(project(x="[2.5, 1.5]"), "the input `x` has changed")
    assert fails_with(project(code="median(x)"), "is stale")
    assert fails_with(project("--r=check"), "R is not installed")
    assert project("--r=check", with_r=True)[0] == 0

    stored = pytester.path / "reference_outputs" / "test_port" / "test_mean.json"
    stored.write_text(stored.read_text().replace("[2.0]", "[2.001]"))
    assert fails_with(project("--r=check", with_r=True), "has drifted")


@pytest.mark.live_r
def test_sourced_files_orphans_and_parallel_workers(project, pytester):
    pytester.makefile(".R", outer='source("inner.R")', inner="twice <- function(x) 2 * x")
    pytester.makepyfile(
        test_more="""
        import pytest

        @pytest.mark.parametrize("x", range(3))
        def test_twice(r, x):
            r.source("outer.R")
            assert r("twice(x)", x=x) == 2 * x
        """
    )
    assert project("--r=record", "-n2", with_r=True)[0] == 0
    status, output = project()
    assert (status, "orphaned" in output) == (0, False)
    pytester.makefile(".R", inner="# Doubles.\n\ntwice <- function(x) 2 * x  # it's exact")
    assert project()[0] == 0
    pytester.makefile(".R", inner="twice <- function(x) x + x")
    assert fails_with(project(), "inner.R has changed")
    (pytester.path / "test_more.py").write_text("def test_nothing_of_r(): assert 1 + 1 == 2")
    assert project("-n2")[1].count("test_more/test_twice[") == 3


@pytest.mark.parametrize("size", [1, 100, 100_000])
def test_inputs_are_recognised_despite_their_last_bit(size):
    values = np.random.default_rng(0).normal(size=size) * 1e100

    def recognised(other):
        return same_input(fingerprint(encode(values)), fingerprint(encode(other)))

    assert recognised(np.nextafter(values, np.inf))
    assert not recognised(np.r_[values[:-1], values[-1] * (1 + 1e-8)])
    assert not recognised(-values)


OWN_OPTION = """
def pytest_addoption(parser):
    parser.addoption("--r", default="theirs")
"""


@pytest.mark.parametrize(("options", "value"), [(["--r=3"], "3"), (["--r", "record"], "record")])
def test_a_project_keeps_its_own_option_and_files(pytester, options, value):
    pytester.makeconftest(OWN_OPTION)
    pytester.makepyfile(f"def test_own(request): assert request.config.getoption('r') == {value!r}")
    (pytester.mkdir("reference_outputs") / "golden.json").write_text('{"format": "theirs"}')
    result = pytester.runpytest_inprocess(*options)
    result.assert_outcomes(passed=1)
    assert "orphaned" not in result.stdout.str()


@pytest.mark.live_r  # like that run, it needs the package index
@pytest.mark.parametrize("release", ["6.2.5", "7.4.4"])
def test_old_releases_of_pytest_and_pluggy_load_the_plugin(tmp_path, release):
    old, packages = tmp_path / "old", [f"pytest=={release}", "pluggy==1.0.0"]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "-t", old, *packages], check=True)
    (tmp_path / "test_other.py").write_text("def test_mode(r): assert r._mode == 'record'")
    path = os.pathsep.join([str(old), str(Path(r_compat.__file__).parents[1])])
    environment = os.environ | {"PYTHONPATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-p", "r_compat.plugin", "--assert=plain"]
    printed = subprocess.check_output(
        [*command, "--r", "record", "test_other.py"], cwd=tmp_path, env=environment, text=True
    )
    assert f"pytest-{release}" in printed
    assert "1 passed" in printed
