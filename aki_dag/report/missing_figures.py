"""The figure of a corrected metric over the range of mu."""

import pandas as pd

from aki_dag.report.figures import legend, plane
from aki_dag.report.svg import BLUE, GREY, VERMILION, Drawing


def over_mu(rows: pd.DataFrame, axis: str, uncorrected: float | None) -> Drawing:
    """`rows` has `mu`, `estimate`, `lower` and `upper`."""
    drawing, axes = plane("mu (above 0, events are more often observed)", axis, 2)
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.vlines(rows["mu"], rows["lower"], rows["upper"], color=BLUE, linewidth=1)
    axes.plot(rows["mu"], rows["estimate"], marker="o", ms=4, color=BLUE, label="Everyone, weighted")
    if uncorrected is not None:
        axes.axhline(uncorrected, color=VERMILION, linewidth=1.2, linestyle=(0, (5, 2)), label="Observed only")
    legend(drawing)
    return drawing
