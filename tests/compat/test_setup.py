import subprocess
import sys

import pytest

from r_compat import RSession, RUnavailableError
from r_compat._doctor import diagnose, left_out_lines
from r_compat._install import conda_name, install, wanted_packages
from r_compat._runtime import completion_stamp, managed_prefix


@pytest.mark.parametrize(("folder", "message"), [("a b", "space"), ("", "holds other files")])
def test_setup_refuses_an_unsuitable_folder(tmp_path, monkeypatch, folder, message):
    (tmp_path / "thesis.tex").touch()
    monkeypatch.setenv("STATMINE_R_PREFIX", str(tmp_path / folder))
    with pytest.raises(RUnavailableError, match=message):
        install()
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_added_packages_follow_the_pinned_ones(tmp_path):
    wanted = wanted_packages(tmp_path, [*map(conda_name, ["MASS", "r-lme4", "lme4=1.1_37"])])
    assert wanted[-2:] == ["r-mass", "r-lme4=1.1_37"]
    with pytest.raises(RUnavailableError, match="not an R package"):
        conda_name("other-channel::lme4")


def test_doctor_explains_each_stage(tmp_path, monkeypatch):
    monkeypatch.setenv("STATMINE_R_PREFIX", str(tmp_path))
    stamp = completion_stamp(tmp_path)
    stages = {
        "not installed": lambda: None,
        "interrupted": (tmp_path / "conda-meta").mkdir,
        "other versions": lambda: stamp.write_text("r-base=3"),
        "python is missing": lambda: stamp.write_text("\n".join(wanted_packages(tmp_path))),
    }
    for message, reach in stages.items():
        reach()
        with pytest.raises(RUnavailableError, match=f"(?s){message}.*r_compat setup"):
            diagnose()


@pytest.mark.live_r
def test_doctor_passes_a_working_r():
    report = subprocess.check_output([sys.executable, "-m", "r_compat", "doctor"], text=True)
    assert f"works: the managed R in {managed_prefix()}" in report


@pytest.fixture
def lacking(tmp_path, monkeypatch):
    """A platform with no build of some packages. Returns them, and what has been installed."""
    import rattler

    absent, installed = {"r-poilog", "r-clustercrit"}, []

    async def solve(channels, packages, **options):
        if absent & {package.partition("=")[0] for package in packages}:
            raise rattler.exceptions.SolverError("no candidates")
        return packages

    async def link(records, prefix, **options):
        installed[:] = records

    monkeypatch.setattr(rattler, "solve", solve)
    monkeypatch.setattr(rattler, "install", link)
    monkeypatch.setenv("STATMINE_R_PREFIX", str(tmp_path))
    return absent, installed


def test_a_package_with_no_build_is_left_out_by_name(lacking, tmp_path):
    absent, installed = lacking
    install(optional=["r-clustercrit=1.3.0", "r-zoo"])
    lacks = set(wanted_packages(tmp_path)) - set(installed)
    assert {package.partition("=")[0] for package in lacks} == absent
    assert {line.split()[0] for line in left_out_lines(tmp_path)} == lacks
    assert {"r-zoo", "r-recommended"} <= set(installed)


def test_r_itself_and_a_package_asked_for_are_never_left_out(lacking, tmp_path):
    install()
    before = wanted_packages(tmp_path)
    with pytest.raises(RUnavailableError, match="no candidates"):
        install(["r-clustercrit"])
    assert wanted_packages(tmp_path) == before
    lacking[0].add("rpy2")
    with pytest.raises(RUnavailableError, match="no candidates"):
        install(["r-lme4"])


def test_a_wrong_r_home_is_not_passed_over(tmp_path, monkeypatch):
    monkeypatch.setenv("STATMINE_R_PREFIX", str(tmp_path))
    completion_stamp(tmp_path).touch()
    monkeypatch.setenv("R_HOME", str(tmp_path / "other"))
    with pytest.raises(RUnavailableError, match=r"R_HOME is .*other"):
        diagnose()


@pytest.mark.live_r
def test_r_home_wins_over_the_managed_r(tmp_path, monkeypatch):
    for part in (managed_prefix() / "lib" / "R").iterdir():
        (tmp_path / part.name).symlink_to(part)
    monkeypatch.setenv("R_HOME", str(tmp_path))
    monkeypatch.setenv("R_ICU_LOCALE", "en_US")
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    with RSession() as r:
        assert r("R.home()") == str(tmp_path)
    assert f"the R that R_HOME names, {tmp_path}" in diagnose()
