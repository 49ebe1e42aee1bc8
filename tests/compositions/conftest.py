import pytest


@pytest.fixture
def attached(r):
    """Runs R with compositions attached, and then takes its masks off base R's functions."""

    def run(code, **inputs):
        wrapped = f"""local({{
          suppressMessages(library(compositions)); on.exit(detach("package:compositions"))
          plain <- function(v) drop(matrix(c(unclass(v)), NROW(v)))
          {code}
        }})"""
        return r(wrapped, **inputs)

    return run


@pytest.fixture(params=["Hydrochem", "LPdata", "juraset"])
def real_parts(r, request):
    """Every fourth complete row."""
    code = {
        "Hydrochem": "data(Hydrochem, package = 'compositions'); d <- Hydrochem[6:19]",
        "LPdata": "data(LPdata, package = 'zCompositions'); d <- LPdata[-c(5, 7)]",
        "juraset": "data(juraset, package = 'compositions'); d <- juraset[5:11]",
    }[request.param]
    rows = r(f"{code}; d <- d[rowSums(d == 0) == 0, ]; d[seq(1, nrow(d), 4), ]")
    return rows.reset_index(drop=True)
