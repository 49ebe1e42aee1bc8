import subprocess
import sys


def test_importing_statmine_or_the_plugin_loads_nothing_heavy():
    code = "import sys, statmine, r_compat.plugin; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "numba", "scipy", "matplotlib", "rpy2"} & set(loaded)
