"""The map's entries for Rssa, on calls that are put together from Rssa's stored answers."""

import json

import numpy as np
import pandas as pd
import pytest

from r_compat._port.report import checked, report_of
from r_compat._port.script import Run, linked
from statmine._rformat.encode import encode
from statmine.datasets import load
from statmine.rng import RRandom
from tests.ssa.cases import FOLDER, rssa_case


class Script:
    """Records as the watcher would write them. A call returns an argument that stands for it."""

    def __init__(self):
        self.records = []

    def __call__(self, name, result, extra=(), **arguments):
        number = len(self.records) + 1
        given = {
            key.replace("_", "."): {"text": "", "seen": True}
            | (value if isinstance(value, Result) else {"value": value})
            for key, value in arguments.items()
        }
        record = {"id": number, "line": number, "function": f"Rssa::{name}", "site": str(number)}
        self.records.append(encode(record | {"arguments": given, "result": result} | dict(extra)))
        return Result(value=0, origin=number)

    def ssa(self, sigma, **arguments):
        answers = {"utils::head(result$sigma, 5)": np.array(sigma[:5])}
        return self("ssa", 0, {"answers": answers}, **arguments)

    def rows(self):
        run = Run(linked(self.records), {}, {})
        return report_of("test.R", run, checked(run)).calls

    def assert_agrees(self, skip=0):
        rows = self.rows()
        assert len(rows) == len(self.records)
        assert [row for row in rows[skip:] if row.status != "agrees"] == []


class Result(dict):
    pass


def groups(*members):
    return {f"F{i}": np.array(group) for i, group in enumerate(members, 1)}


@pytest.fixture
def script():
    return Script()


@pytest.mark.parametrize("name", ["airpassengers_article", "nottem_toeplitz", "lungdeaths_mssa"])
def test_decomposition_and_forecasts(script, name):
    given, theirs = rssa_case(name)
    is_several = "channels" in given
    x = np.transpose(given["channels"] if is_several else given["series"])
    kind = "mssa" if is_several else given["kind"]
    s = script.ssa(theirs["singular_values"], x=x, L=given["window"], kind=kind, svd_method="svd")
    parts = groups(*map(np.transpose, theirs["reconstruction"]))
    script("reconstruct", parts, x=s, groups=groups(*given["groups"]))
    script("wcor", np.array(theirs["wcor"]), x=s, groups=np.arange(given["wcor_components"]) + 1)
    signal = {"x": s, "groups": groups(given["forecast_group"])}
    script("lrr", np.array(theirs["lrr_oldest_first"]), **signal)
    for key, values in theirs.items():
        if "forecast" in key:
            last = key.rpartition("_")[2]
            options = {"forecast": {}, "original": {"base": last}}.get(last, {"direction": last})
            script(
                f"{key[0]}forecast", np.transpose(values), **signal, len=given["horizon"], **options
            )
    script.assert_agrees()


def test_roots_and_bootstrap(script):
    _, article = rssa_case("airpassengers_article")
    s = script.ssa(article["singular_values"], x=load("AirPassengers"), L=36)
    signal = {"x": s, "groups": groups(range(1, 14))}
    recurrence = script("lrr", np.array(article["lrr_oldest_first"]), **signal)
    roots = rssa_case("airpassengers_roots")[1]["lrr"]
    script("roots", roots["re"] + 1j * np.array(roots["im"]), x=recurrence)
    state = RRandom(7).generator().bit_generator.state["state"]
    words = np.r_[10403, state["pos"], state["key"]].astype(np.uint32).view(np.int32)
    for key, table in rssa_case("airpassengers_bootstrap")[1].items():
        type, interval = key.split("_")
        options = {"len": 12, "R": 40, "level": 0.9, "type": type, "interval": interval}
        drawn = {"seed": 7, "state": words}
        script("bforecast", np.array(table), drawn, **signal, **options, only_intervals=True)
    script.assert_agrees()
    assert "forecast(12, range(0, 13), " in script.rows()[-1].python


def test_esprit_and_grouping(script):
    s = script.ssa(rssa_case("co2_basic")[1]["singular_values"], x=load("co2"), L=120)
    roots = rssa_case("co2_esprit")[1]["tls"]
    found = {"roots": roots["roots_re"] + 1j * np.array(roots["roots_im"])}
    script("parestimate", found, x=s, groups=groups(range(1, 7)), solve_method="tls")
    theirs, first = rssa_case("co2_grouping")[1], {"x": s, "groups": np.arange(1, 21)}
    script("grouping.auto.wcor", groups(*theirs["wcor_3"]), **first, nclust=3)
    script("grouping.auto", groups(*theirs["wcor_default"]), **first, grouping_method="wcor")
    script("grouping.auto", groups(*theirs["frequency_6"]), **first, freq_bins=6)
    script.assert_agrees()
    script("grouping.auto.wcor", groups(*theirs["wcor_3"]), **first, nclust=4)
    assert script.rows()[-1].status == "differs"


def test_gap_filling(script):
    s = script("ssa", 0, x=pd.Series(load("presidents").to_numpy(float)), L=16)
    filled = np.array(rssa_case("presidents_gapfill")[1]["filled_default"])
    script("igapfill", filled, x=s, groups=groups([1, 2, 3]))
    script.assert_agrees(skip=1)


def test_variants(script):
    stored = json.loads((FOLDER / "variants.json").read_text())["expected"]
    x = pd.Series(load("co2").to_numpy()[:120])
    s = script.ssa(
        stored["projected(2, 1)$sigma[1:8]"], x=x, L=18, column_projector="lin", row_projector=1
    )
    script("nspecial", 3, x=s)
    script.assert_agrees()
    s, five = script("ssa", 0, x=x, L=18), groups(range(1, 6))
    for name, code, options in [
        ("lrr", "lrr(plain(x, 18), list(1:5), reverse = TRUE)", {}),
        ("rforecast", "rforecast(plain(x, 18), list(1:5), 9, reverse = TRUE)", {"len": 9}),
    ]:
        script(name, np.array(stored[code]), x=s, groups=five, reverse=True, **options)
    periods = np.array(stored["parestimate(plain(x, 18), list(2:3), method = 'pairs')$periods"])
    script("parestimate", {"periods": periods}, x=s, groups=groups([2, 3]), method="pairs")
    answers = {"answers": {"result$sigma[1:4]": np.array(stored["oblique$sigma[1:8]"][:4])}}
    script("iossa", 0, answers, x=s, nested_groups=groups([1, 6], [2, 3], [4, 5]))
    script.assert_agrees(skip=3)


def test_images_are_out_of_scope(script):
    script("ssa", 0, x=np.eye(9), L=np.array([3, 3]))
    assert script.rows()[0].note.startswith("Outside statmine's scope")
