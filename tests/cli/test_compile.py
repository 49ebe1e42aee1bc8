"""After `statmine compile`, no public function has anything left to compile."""

import os
import subprocess
import sys

import pytest

EVERY_CALL = """
from tests.contract.calls import CALLS, plain_answer
for name in CALLS:
    repr(plain_answer(name))
"""


@pytest.mark.live_r  # it needs no R, but takes a minute, which only that longer run can spare
def test_nothing_compiles_afterwards(tmp_path, pytestconfig):
    def run(*arguments):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        options = {"cwd": pytestconfig.rootpath, "capture_output": True, "text": True}
        done = subprocess.run([sys.executable, *arguments], env=environment, **options)
        assert done.returncode == 0, done.stderr
        return done

    assert "Compiled trees" in run("-m", "statmine", "compile").stdout
    assert "compiling" not in run("-c", EVERY_CALL).stderr
