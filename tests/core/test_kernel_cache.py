"""The cache of compiled code, in a copy of the package that holds two small kernels."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import statmine

HELPER = """
from statmine._core.compiled import kernel
@kernel
def helper(x):
    return x + {step}
"""
CALLER = """
from statmine._core.compiled import kernel
from statmine.inner.helper import helper
@kernel
def caller(x):
    return 2 * helper(x)
"""
CALL = "from statmine.caller import caller; print(caller(1), caller(0.25))"


@pytest.fixture
def package(tmp_path):
    source, copy = Path(statmine.__path__[0]), tmp_path / "statmine"
    shutil.copytree(source / "_core", copy / "_core", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(source / "__init__.py", copy)
    (copy / "inner").mkdir()
    (copy / "inner" / "helper.py").write_text(HELPER.format(step=1))
    (copy / "caller.py").write_text(CALLER)
    return copy


def run(package, code=CALL):
    """What a new process prints, and whether it compiled."""
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", "-W", "error", "-c", code]
    done = subprocess.run(
        command, cwd=package.parent, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), "compiling" in done.stderr


def test_a_change_to_another_file_compiles_again_and_removes_the_old_code(package):
    assert run(package) == ("4 2.5", True)
    assert run(package) == ("4 2.5", False)
    (package / "_core" / "__pycache__").mkdir()
    (package / "_core" / "__pycache__" / "released.kernel-9.py311.1.nbc").touch()
    old = set(package.rglob("*.nb[ic]"))
    (package / "inner" / "helper.py").write_text(HELPER.format(step=2))
    assert run(package) == ("6 4.5", True)
    assert not old & set(package.rglob("*.nb[ic]"))


def test_code_loaded_during_an_upgrade_is_not_saved(package):
    edit = f"open('statmine/inner/helper.py', 'w').write({HELPER.format(step=2)!r})"
    assert run(package, f"import statmine._core.compiled; {edit}; {CALL}") == ("6 4.5", True)
    assert not list(package.rglob("*.nb[ic]"))


def test_damaged_files_are_compiled_again_and_mended(package):
    run(package)
    whole, fraction = sorted(package.rglob("caller*.nbc"))
    whole.write_bytes(fraction.read_bytes())  # as when two processes take one file name
    code = bytearray(fraction.read_bytes())
    start = code.index(b"ELF") if b"ELF" in code else len(code) // 2
    code[start : start + 400] = bytes(400)
    fraction.write_bytes(code)
    (index,) = package.rglob("helper*.nbi")
    index.write_bytes(index.read_bytes()[:30])
    assert run(package) == ("4 2.5", True)
    whole.write_bytes(b"")
    assert run(package) == ("4 2.5", True)
    assert run(package) == ("4 2.5", False)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_only_loses_the_cache(package):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    assert run(package, f"{limit}; {CALL}") == ("4 2.5", True)
    assert not list(package.rglob("*.nbc*"))


INTERRUPTED = """
import ctypes, signal
from numba.core import event
from statmine.caller import caller

class Interrupting(event.Listener):
    def on_start(self, started):
        event.unregister("numba:llvm_lock", self)
        # As when LLVM calls back into Python, which cannot raise through it.
        ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
    def on_end(self, ended):
        pass

event.register("numba:llvm_lock", Interrupting())
try:
    caller(1)
except KeyboardInterrupt:
    print("interrupted", caller(1), signal.getsignal(signal.SIGINT) is signal.default_int_handler)
"""


def test_ctrl_c_while_compiling_is_not_lost(package):
    assert run(package, INTERRUPTED)[0] == "interrupted 4 True"


RETURNING_ARRAYS = """
import signal, numpy as np
from statmine._core.compiled import kernel

@kernel
def slow(steps):
    x = 0.5
    for _ in range(steps):
        x = 3.9 * x * (1 - x)
    return np.full(1, x), np.full(2, x)

slow(1)
signal.signal(signal.SIGVTALRM, signal.default_int_handler)
try:
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
    slow(100_000_000)
except KeyboardInterrupt:
    print("interrupted")
"""


def test_ctrl_c_in_a_kernel_that_returns_arrays_is_no_system_error(package):
    assert run(package, RETURNING_ARRAYS)[0] == "interrupted"
