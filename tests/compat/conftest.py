"""`ported` runs R code through the map. R's part is recorded, so it also works with no R."""

import textwrap

import numpy as np
import pytest

from r_compat._port.call import members
from r_compat._port.report import checked, report_of
from r_compat._port.script import RUN, SOURCES, Run, linked, map_settings
from statmine._rformat.encode import encode_inputs
from statmine._rformat.values import decode

# Of what R returned, only data is kept: a model may hold its package's functions.
_WATCH = f"""
local({{
  .job$settings$records <<- folder <- tempfile()
  dir.create(folder)
  outcome <- {RUN}
  data_in <- function(x) {{
    if (is.function(x) || is.environment(x) || is.language(x)) return("<code>")
    if (typeof(x) == "list") return(`attributes<-`(lapply(unclass(x), data_in), attributes(x)))
    x
  }}
  read <- function(file) `[[<-`(data_in(readRDS(file, function(name) emptyenv())), "folder", "")
  c(outcome[c("error", "counts")], list(records = lapply(dir(folder, full.names = TRUE), read)))
}})
"""


@pytest.fixture
def watched(r):
    """The calls of a script. One that draws random numbers must set a seed."""

    def watched(script):
        lines = textwrap.dedent(script).strip().split("\n")
        settings = map_settings() | {"repeats": 3, "forgiving": np.empty(0, int), "folder": "."}
        job = {"sources": SOURCES, "lines": lines, "path": "test.R", "settings": settings}
        # The script alone identifies the recording, which so outlives additions to the map.
        reply = r._reply(_WATCH, encode_inputs({".job": job}), encode_inputs({"lines": lines}))
        assert "error" not in reply, reply["error"]
        parts = members(reply["value"])
        assert "error" not in parts, decode(parts["error"])
        return Run(linked(parts["records"]["values"]), dict(decode(parts["counts"])), {})

    return watched


@pytest.fixture
def ported(watched):
    """The rows of a script's report. With `status`, all of them must have it."""

    def ported(script, status=None):
        run = watched(script)
        report = report_of("test.R", run, checked(run))
        assert report.calls
        assert status is None or {row.status for row in report.calls} == {status}, report
        return report.calls

    return ported
