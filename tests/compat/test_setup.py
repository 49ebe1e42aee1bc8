import subprocess
import sys

import pytest

from r_compat import RUnavailableError
from r_compat._doctor import diagnose
from r_compat._install import install, wanted_packages
from r_compat._runtime import completion_stamp


@pytest.mark.parametrize(("folder", "message"), [("a b", "space"), ("", "holds other files")])
def test_setup_refuses_an_unsuitable_folder(tmp_path, monkeypatch, folder, message):
    (tmp_path / "thesis.tex").touch()
    monkeypatch.setenv("STATMINE_R_PREFIX", str(tmp_path / folder))
    with pytest.raises(RUnavailableError, match=message):
        install()
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_added_packages_follow_the_pinned_ones(tmp_path):
    wanted = wanted_packages(tmp_path, ["MASS", "r-lme4", "lme4=1.1_37"])
    assert wanted[-2:] == ["r-mass", "r-lme4=1.1_37"]
    with pytest.raises(RUnavailableError, match="not an R package"):
        wanted_packages(tmp_path, ["other-channel::lme4"])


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
    assert "works" in report
