"""The map from R's functions to statmine's: a file for each family, with a list `ENTRIES`.

Adding an entry
---------------
Any module here whose name has no leading underscore is a family, and is found by itself::

    Entry(
        "polycor::polychor",                    # or several names that take the same arguments
        "correlation.polychor({x}, {y})",       # the Python; a subpackage is imported for you
        args={"ML": "ml", "control": IGNORED},  # every other argument is refused, never dropped
        fields=[Field("rho", tolerance=OPTIMISER), Field("row.cuts")],
        corrections=[Correction("R caps the correlation at 0.9999", is_capped, ["rho"])],
        returns="Polychoric",                   # lets assert_matches take the whole result
    )

Arguments have the names of R's function, or of the S3 method that it chose; those that go to
its dots unnamed are ``..1``, ``..2``. ``{x}`` takes the argument `x`, and `args` turns the others
into keywords, which go in the last brackets, or in the place of ``**``. A rule in `args` is the
keyword's name or a converter from `_rules`. A converter is a function of the argument's name, its
value and the `Call`, which returns keywords or raises `NotCovered`. It may fill a ``{place}`` too.
An argument that is NULL counts as not given. `defaults` holds R's defaults where statmine's differ.
A formula arrives as text, with all of its variables in `data`. ``seed=True`` passes R's random
stream, where the call drew from it; otherwise fields marked ``random=True`` are left out.

Entries for one function are tried in order. The first is used whose `when` holds and whose places
are all filled. A method names its class, as in ``Entry("stats::predict", "{object}.predict()",
on="rpart::rpart", args={"object": FIT})``, where `FIT` stands for the earlier call's Python result.

A `Field` pairs a part of R's result with a part of statmine's. With no `fields`, the whole values
are compared. Parts that R's result lacks are skipped. `ask` computes a figure in R, such as
``AIC(result)``, for results that do not hold it. A `Correction` names a fault of R's, with a test
that this call met it; keep that test narrow, for it excuses a difference. Functions with no entry
are reported with the advice in `_outside`.

Try a family with ``python -m r_compat parity FAMILY --show all``. In tests, the fixture `ported`
of tests/compat/conftest.py runs a script through the map and replays R's part.
"""

import pkgutil
from functools import cache
from importlib import import_module

from r_compat._map._entry import Call, Correction, Entry, Field, NotCovered

__all__ = ["Call", "Correction", "Entry", "Field", "NotCovered"]

# These packages put a generic over a function of base R, and hand ordinary data back to it.
_MASKING = {"arules", "bbmle", "compositions", "lavaan", "Matrix", "proxy", "stats4"}
_BASE = ("base", "stats", "graphics", "utils")


@cache
def families() -> dict[str, list[Entry]]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return {n: import_module(f"{__name__}.{n}").ENTRIES for n in names if not n.startswith("_")}


def entries() -> list[Entry]:
    return [entry for family in families().values() for entry in family]


def covered() -> list[str]:
    """The R functions and methods in the map, as ``package::name``."""
    return sorted({name for entry in entries() for name in (*entry.names, *entry.methods)})


def entries_for(call: Call) -> list[Entry]:
    """The entries for the call's function and for the class of its first argument."""
    package, _, name = call.function.partition("::")
    bases = {f"{base}::{name}" for base in _BASE} if package in _MASKING else set()
    own = [entry for entry in entries() if call.function in entry.names]
    masked = [entry for entry in entries() if bases & set(entry.names)]
    for kind in call.classes:
        if found := [entry for entry in own + masked if kind in entry.classes]:
            return found
        if call.method == f"{call.method.partition('::')[0]}::{name}.{kind}":
            break  # R chose this class's method, so its parents' do not apply
    found = [entry for entry in own if not entry.on]
    is_plain = not call.method or call.method.endswith(".default")
    if is_plain and not call.is_on_s4:
        return found + [entry for entry in masked if not entry.on]
    return found if call.method.partition("::")[0] in {package, ""} else []
