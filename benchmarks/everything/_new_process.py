"""A script that times each job's first call, and measures its memory, with nothing else loaded.

It imports the package once and forks for each job, which saves repeating the import.
"""

import ctypes
import importlib
import json
import multiprocessing
import pickle
import sys
import time
import warnings
from pathlib import Path


def resident_megabytes(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def first_call_and_memory(name, job, small_file, large_file):
    start = time.perf_counter()
    small = pickle.loads(Path(small_file).read_bytes())  # an estimator in it brings its imports
    names = vars(package) | {name: getattr(package, name)}
    eval(job, names | small)
    seconds = time.perf_counter() - start

    with open(large_file, "rb") as file:
        large = pickle.load(file)
    ctypes.CDLL(None).malloc_trim(0)  # or the job would reuse, unseen, what was freed before
    Path("/proc/self/clear_refs").write_text("5")
    before = resident_megabytes("VmRSS")
    eval(job, names | large)
    return import_seconds + seconds, resident_megabytes("VmHWM") - before


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    started = time.perf_counter()
    package = importlib.import_module(sys.argv[1])
    import_seconds = time.perf_counter() - started
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        json.dump(pool.starmap(first_call_and_memory, json.load(sys.stdin), 1), sys.stdout)
