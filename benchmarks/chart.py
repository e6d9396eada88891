"""A bar chart of the races' results."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

OURS, OTHERS = "#2b5fd9", "#b4b9c2"


def draw(results: dict[str, list[dict[str, Any]]], path: Path) -> None:
    """Draw one panel for each race, with the time of each contender."""
    heights = [len(rows) + 1 for rows in results.values()]
    figure = Figure(figsize=(8.5, 0.25 * sum(heights) + 0.2 * len(heights)), layout="constrained")
    panels = figure.subplots(len(results), 1, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (title, rows) in zip(panels, results.items(), strict=True):
        names, seconds = [row["name"].replace("`", "") for row in rows], [row["seconds"] for row in rows]
        bars = axes.barh(names, seconds, color=[OURS if row["ours"] else OTHERS for row in rows])
        axes.bar_label(bars, [f"{value:.3g} s" for value in seconds], padding=3, fontsize=9)
        axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
        axes.set(xticks=[], xlim=(0, 1.15 * max(seconds)))
        axes.tick_params(length=0, labelsize=9)
        axes.spines[:].set_visible(False)
        axes.invert_yaxis()
    figure.savefig(path, dpi=100)
