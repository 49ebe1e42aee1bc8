"""The text in a plot's boxes, by rpart.plot's codes for `extra`."""

from typing import Any

import numpy as np

from statmine._core.errors import InputError, listing
from statmine._core.printing import readable
from statmine._model.encoding import level_name
from statmine._trees.diagram import percent
from statmine._trees.fit import Fit
from statmine._trees.methods.classes import ClassMethod

_WITH_SHARE = 100
_WITHOUT_CLASS = {5: 4, 7: 6, 11: 10}


def box_texts(fit: Fit, extra: int | str, numbered: bool, digits: int) -> list[str]:
    nodes, codes = fit.structure.nodes, _codes(fit)
    if isinstance(extra, str) and extra == "auto":
        lines, with_share = [fit.method.captions(fit.structure.values, digits)], True
    elif isinstance(extra, int | np.integer) and (extra in codes or extra - _WITH_SHARE in codes):
        code, with_share = int(extra) % _WITH_SHARE, extra >= _WITH_SHARE
        is_class = isinstance(fit.method, ClassMethod)
        lines = _of_classes(fit, code) if is_class else _of_numbers(fit, code, digits)
    else:
        raise InputError(
            f"`extra` is {extra!r}; for this kind of tree it must be 'auto', or one of "
            f"{listing(codes, most=12)}, or that plus 100."
        )
    if with_share:
        lines.append([percent(weight / nodes["weight"][0]) for weight in nodes["weight"]])
    if numbered:
        lines.insert(0, [f"[{number}]" for number in nodes["number"]])
    return ["\n".join(parts) for parts in zip(*lines, strict=True)]


def _codes(fit: Fit) -> range:
    if isinstance(fit.method, ClassMethod):
        return range(12 if len(fit.method.classes) > 1 else 6)
    return range(3 if fit.method.name in {"poisson", "exp"} else 2)


def _of_numbers(fit: Fit, code: int, digits: int) -> list[list[str]]:
    values, sizes = fit.structure.values, fit.structure.nodes["n"]
    lines = [fit.method.captions(values, digits)]
    if code and fit.method.name in {"poisson", "exp"}:
        events = fit.method.columns(values)["events"]
        lines.append(_joined(np.column_stack([events, sizes][: 3 - code]), readable, " / "))
    elif code:
        lines.append([f"n={size}" for size in sizes])
    return lines


def _of_classes(fit: Fit, code: int) -> list[list[str]]:
    columns = fit.method.columns(fit.structure.values)
    predicted = fit.method.predict(fit.structure.values, "class")
    counts, chances = (
        np.column_stack([column for name, column in columns.items() if name.startswith(kind)])
        for kind in ("count_", "prob_")
    )
    own, total = (np.arange(len(counts)), predicted.array.codes), counts.sum(axis=1)
    overall = chances * columns["nodeprob"][:, None]
    lines = [] if code in _WITHOUT_CLASS else [list(map(level_name, predicted))]
    if code == 1:
        lines.append(_joined(counts, readable))
    elif code in {2, 3}:
        part = counts[own] if code == 2 else total - counts[own]
        lines.append(_joined(np.column_stack([part, total]), readable, " / "))
    elif code:
        shares = {4: chances, 6: chances[:, 1:2], 8: chances[own][:, None]}
        shares |= {9: overall, 10: overall[:, 1:2]}
        lines.append(_joined(shares[_WITHOUT_CLASS.get(code, code)], "{:.2f}".format))
    return lines


def _joined(table: Any, write: Any, between: str = " ") -> list[str]:
    return [between.join(map(write, row)) for row in table]
