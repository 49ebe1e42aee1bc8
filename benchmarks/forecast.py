"""`auto_forecast` beside forecast::ets, on the last values of R's own series or of a collection.

``python -m benchmarks.forecast FILE`` scores a collection, such as M3, which is not bundled. The
file is JSON, perhaps gzipped: ``{"monthly": [{"period": 12, "past": [...], "future": [...]}]}``.
"""

import gzip
import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks._harness import installed, report_ratio
from r_compat import RSession
from statmine.ssa import accuracy, auto_forecast, ssa, tune

LEVELS = [0.8, 0.95]
SERIES = {
    "monthly": """AirPassengers co2 nottem ldeaths mdeaths fdeaths USAccDeaths UKDriverDeaths
        Seatbelts[,'front'] Seatbelts[,'rear'] Seatbelts[,'kms'] Seatbelts[,'PetrolPrice']
        Seatbelts[,'VanKilled'] forecast::wineind forecast::gas""",
    "quarterly": "UKgas JohnsonJohnson austres freeny.y forecast::woolyrnq",
}
ETS = """start <- unclass(Sys.time())
f <- forecast::forecast(forecast::ets(ts(past, frequency = period)), steps, level = c(80, 95))
list(paths = matrix(c(f$mean, f$lower, f$upper), steps), seconds = unclass(Sys.time()) - start)"""
NOISES = {
    "normal": lambda random, size: random.standard_normal(size),
    "AR(1), 0.7": lambda random, size: lfilter(
        [0.51**0.5], [1, -0.7], random.standard_normal(size)
    ),
}


def run(r):
    if installed(r, "forecast"):
        for name, codes in SERIES.items():
            cases = [case for code in codes.split() for case in last_years(r, code)]
            compare(r, name, cases, with_tune=True)
    for noise in NOISES:
        report_coverage(noise)


def last_years(r, code):
    """Each of the last three years, forecast from the values before it."""
    values, period = np.array(r(f"as.vector({code})"), float), int(r(f"frequency({code})"))
    cuts = len(values) - period * np.arange(1, 4)
    return [{"period": period, "past": values[:c], "future": values[c:][:period]} for c in cuts]


def compare(r, name, cases, with_tune=False):
    methods = {"auto_forecast": by_auto, "ets": lambda *case: by_ets(r, *case)}
    methods |= {"tune": by_tune} if with_tune else {}
    table = {}
    for label, method in methods.items():
        rows = [scores(method, **case) for case in [cases[0], *cases]]
        table[label] = pd.DataFrame(rows[1:]).mean()
    print(f"\n{len(cases):,} {name} forecasts\n{pd.DataFrame(table).T.round(3).to_string()}")
    ours, theirs = (table[label]["seconds"] for label in ("auto_forecast", "ets"))
    report_ratio(f"a {name} series", ours, "ets", theirs, 10 if name == "monthly" else 1)


def by_auto(past, steps, period):
    return timed(lambda: auto_forecast(past, steps, period=period, level=LEVELS))


def by_tune(past, steps, period):
    def job():
        best = tune(past, steps, period=period)
        return best.fit.forecast(steps, best.components, level=LEVELS)

    return timed(job)


def timed(job):
    start = time.perf_counter()
    forecast = job()
    return np.c_[forecast.mean, forecast.lower, forecast.upper].T, time.perf_counter() - start


def by_ets(r, past, steps, period):
    answer = r(ETS, past=past, steps=steps, period=period)
    return np.asarray(answer["paths"]).T, answer["seconds"]


def scores(method, period, past, future, **_):
    past, future = np.array(past, float), np.array(future, float)
    (mean, *bounds), seconds = method(past, len(future), period)
    row = accuracy(mean, future, train=past, period=period)[["smape", "mase"]].to_dict()
    scale = np.abs(past[period:] - past[:-period]).mean()
    for level, lower, upper in zip(LEVELS, bounds[:2], bounds[2:], strict=True):
        miss = np.maximum(np.maximum(lower - future, future - upper), 0)
        row[f"covers {level:.0%}"] = np.mean(miss == 0)
        row[f"score {level:.0%}"] = np.mean(upper - lower + 2 * miss / (1 - level)) / scale
    return row | {"seconds": seconds}


def report_coverage(noise, count=80):
    """How often 95% intervals hold the next 12 values, or the signal, over `count` series."""
    times = np.arange(156)
    signal = 10 * 1.005**times + 3 * np.sin(2 * np.pi * times / 12)
    random, hits = np.random.default_rng(2027), {"backtest": [], "prediction": [], "confidence": []}
    for seed in range(count):
        values = signal + NOISES[noise](random, len(times))
        fit = ssa(values[:144], 36, n_components=3)
        for interval, shares in hits.items():
            truth = (signal if interval == "confidence" else values)[144:]
            band = fit.forecast(12, range(3), level=0.95, interval=interval, seed=seed)
            shares.append(np.mean((band.lower <= truth) & (truth <= band.upper)))
    for interval, shares in hits.items():
        error = np.std(shares, ddof=1) / count**0.5
        print(f"{noise} noise, {interval} interval: covers {np.mean(shares):.1%} ± {error:.1%}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    content = Path(sys.argv[1]).read_bytes()
    collection = json.loads(gzip.decompress(content) if sys.argv[1].endswith(".gz") else content)
    with RSession() as session:
        for group, members in collection.items():
            compare(session, group, members)
