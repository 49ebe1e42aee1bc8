"""`%%R`, in a real IPython shell."""

import base64
import signal
import struct
import sys
import threading
import time

import pandas as pd
import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

from r_compat import EXACT, RError, assert_matches
from statmine.io import read_rds

live = pytest.mark.live_r


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    main = sys.modules["__main__"]
    shell = InteractiveShell.instance(ipython_dir=str(tmp_path_factory.mktemp("ipython")))
    sys.modules["__main__"] = main
    shell.run_line_magic("load_ext", "r_compat")
    yield shell
    shell.magics_manager.registry["RMagics"].session.close()
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


def cell(shell, code, line=""):
    with capture_output() as output:
        shell.run_cell_magic("R", line, code)
    return output


def press_ctrl_c(*delays):
    for delay in delays:
        threading.Timer(delay, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-i absent", "no variable `absent`"),
        ("-o my.fit", "name=my.fit"),
        ("-w wide", "pixels"),
        ("-x 1", "does not understand '-x 1'"),
        ("-o a b", "commas"),
    ],
)
def test_bad_options_are_refused(shell, line, message):
    with pytest.raises(UsageError, match=message):
        cell(shell, "1", line)


@live
def test_variables_go_in_and_out_and_last(shell):
    shell.user_ns.update(d=pd.DataFrame({"x": [1.0, 2, 3], "y": [3.0, 5, 7]}), k=2)
    code = "b <- coef(lm(y ~ x, d)); n.rows <- nrow(d) * my.k; none <- NULL"
    assert not cell(shell, code, "-i d, my.k=k -o b,none -o n=n.rows").stdout
    assert_matches(shell.user_ns["b"], pd.Series({"(Intercept)": 1.0, "x": 2.0}))
    assert (shell.user_ns["n"], shell.user_ns["none"]) == (6, None)
    assert shell.run_line_magic("R", "-i k {k} * sum(d$x)") == 12
    with pytest.raises(RError, match="no variable `df`"):
        cell(shell, "1", "-o df")


@live
def test_a_cell_prints_as_the_console_does(shell):
    code = """1 + 1; invisible(3); NULL; quote(f(x)); message("note"); as.integer("a")
    print.mine <- function(x, ...) cat("mine\\n"); structure(1, class = "mine")"""
    output = cell(shell, code)
    assert output.stdout == "[1] 2\nNULL\nf(x)\n[1] NA\nmine\n"
    assert output.stderr == "note\nWarning: NAs introduced by coercion\n"


@live
def test_output_comes_while_r_runs(shell, tmp_path, monkeypatch):
    """R waits for a file that only the arrival of its output makes."""
    monkeypatch.setattr("r_compat._magic._show", lambda _: (tmp_path / "seen").touch())
    shell.user_ns["path"] = str(tmp_path / "seen")
    code = "cat('.'); for (i in 1:200) if (!(seen <- file.exists(path))) Sys.sleep(0.05)"
    cell(shell, code, "-i path -o seen")
    assert shell.user_ns["seen"] is True


@live
def test_plots_are_inline_even_before_an_error(shell, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "plot(1:3); lines(1:3); hist(1:9); lattice::xyplot(1 ~ 1); stop('late')"
    with capture_output() as output, pytest.raises(RError, match="late"):
        shell.run_cell_magic("R", "-w 300 -h 280", code)
    pictures = [shown._repr_png_() for shown in output.outputs]
    assert len(set(pictures)) == 3
    assert struct.unpack(">II", as_bytes(pictures[0])[16:24]) == (300, 280)
    assert not cell(shell, "par(mfrow = 1:2)").outputs
    assert not cell(shell, "pdf('mine.pdf'); plot(1)").outputs
    assert not cell(shell, "plot(2); dev.off()").outputs
    assert [path.name for path in tmp_path.iterdir()] == ["mine.pdf"]


def as_bytes(picture):
    return base64.b64decode(picture) if isinstance(picture, str) else picture


@live
@pytest.mark.parametrize("work", ["Sys.sleep(60)", "repeat {}", "repeat print(1:50)"])
def test_ctrl_c_stops_r_and_keeps_its_variables(shell, work):
    cell(shell, "kept <- 7")
    started = time.monotonic()
    press_ctrl_c(0.5)
    with pytest.raises(KeyboardInterrupt):
        cell(shell, f"{work}; kept <- 0")
    assert time.monotonic() - started < 30
    assert cell(shell, "kept").stdout == "[1] 7\n"


@live
def test_a_second_ctrl_c_ends_an_r_that_does_not_stop(shell):
    cell(shell, "kept <- 7")
    press_ctrl_c(0.5, 3.5)
    with capture_output() as output, pytest.raises(KeyboardInterrupt):
        shell.run_cell_magic("R", "", "suspendInterrupts(repeat {})")
    assert "Interrupt again" in output.stderr
    assert shell.run_line_magic("R", "exists('kept')") is False


@live
def test_s4_objects_arrive_as_a_file_gives_them(r_session, tmp_path):
    code = """
    Inner <- setClass("Inner", representation(d = "data.frame", nothing = "ANY"))
    Outer <- setClass("Outer", representation(x = "numeric", inner = "Inner"))
    value <- list(a = Outer(x = sqrt(1:500), inner = Inner(d = iris)), m = Matrix::Diagonal(3))
    saveRDS(value, path); value"""
    value = r_session(code, path=str(tmp_path / "s4.rds"))
    assert_matches(value, read_rds(tmp_path / "s4.rds"), EXACT)
    assert (value["a"]["class"], len(value["a"]["x"])) == ("Outer", 500)
    assert value["a"]["inner"]["d"].shape == (150, 5)
    assert value["a"]["inner"]["nothing"] is None
