"""The measurements as Markdown."""

from benchmarks._harness import duration
from benchmarks.everything._cases import NOT_TIMED
from benchmarks.everything._measure import BUDGET, LONGEST_R, Row

_NOT_TIMED = "\n".join(f"- `{name}` is not timed: {why}." for name, why in NOT_TIMED.items())

METHOD = f"""## Every function

`python -m benchmarks everything` prints this; add `--only tree cluster.pam` for a part.

- **Small, Usual, Ten times** are statmine's time / R's, on the same seeded inputs: the median of
  warm runs over {BUDGET} s or more, or one run of a slow job. statmine takes pandas objects, and R
  the form that its function wants, converted beforehand. R is timed inside R, and is not run at
  ten times if that would take over about {LONGEST_R} s. A plot is drawn and saved as a PNG file.
- **Input** gives the small and the usual size. **Ratio** is R's time over statmine's at the usual
  size, in bold where R is faster. R's short times vary up to twofold between runs, so take a ratio
  near 1 as a tie.
- **Memory** is statmine's peak beyond the input at ten times. **First call** is the import and one
  small call in a new process, once numba's cache is filled.
- **Same** says that the answers agree at each size that R ran. A dash marks pictures, random draws
  and jobs for which R's nearest function computes something else.
- R functions named `plain_` are a few lines of R in `benchmarks/everything/definitions.R`, for jobs
  that no package of the managed R does. Where it would take more, statmine stands alone.
{_NOT_TIMED}
"""

_HEADER = """\
| statmine | R | Input | Small | Usual | Ten times | Ratio | Memory | First call | Same |
|---|---|---|--:|--:|--:|--:|--:|--:|---|"""


def table(package: str, rows: list[Row]) -> str:
    lines = [f"| {' | '.join(_cells(row))} |" for row in rows]
    return "\n".join([f"### statmine.{package}\n", _HEADER, *lines, ""])


def _cells(row: Row) -> list[str]:
    case, inputs = row.case, row.case.inputs
    times = [duration(seconds) for seconds in row.ours]
    if case.r:
        times = [
            f"{ours} / {duration(theirs) if theirs else f'over {LONGEST_R} s, not run'}"
            for ours, theirs in zip(times, row.theirs, strict=True)
        ]
    return [
        f"`{case.call}`",
        f"`{case.r}`" if case.r else "none",
        inputs.label.format(f"{inputs.small:,} or {inputs.usual:,}"),
        *times,
        _ratio(row.theirs[1] / row.ours[1]) if case.r else "–",
        f"{row.megabytes:,.0f} MB",
        f"{row.first_call:.1f} s",
        "**no**" if row.differences else "yes" if case.compared else "–",
    ]


def _ratio(ratio: float) -> str:
    if ratio < 1:
        return f"**{ratio:.2f}×**"
    return f"{ratio:.1f}×" if ratio < 9.95 else f"{ratio:,.0f}×"
