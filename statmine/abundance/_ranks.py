"""The rank-abundance plot."""

from typing import TYPE_CHECKING

from statmine._core.plotting import axes_or_new
from statmine.abundance import _plot
from statmine.abundance._samples import Counts, as_samples

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_rank_abundance(counts: Counts, ax: "Axes | None" = None) -> "Axes":
    """Abundance, on a log scale, against the rank of the species, with a line for each site.

    Parameters
    ----------
    counts
        One sample, or a sites × species table.
    ax
        Where to draw.

    Examples
    --------
    >>> plot_rank_abundance([20, 5, 5, 1]).get_xlabel()
    'Species rank'
    """
    samples, ax = as_samples(counts, whole=False), axes_or_new(ax)
    for position, site in enumerate(samples.labels):
        _plot.ranked_counts(ax, *samples.tally.site(position), site)
    if 1 < samples.tally.n_sites <= _plot.MOST_IN_LEGEND:
        ax.legend()
    return ax
