"""Roads coloured by the travel from their nearest unit, kept small enough for a page."""

from typing import Any

import numpy as np

from siting.model.result import Result, RoadMap
from siting.report.charts import ticks
from siting.report.dots import middle_lon, unwrap
from siting.report.packing import pack

MOST_PIECES = 100_000
# Blues that pale with travel up to the radius, then oranges that darken beyond it.
NEAR = ("#1f5f9e", "#5b9bcf", "#a3c8e4")
FAR = ("#f2b56b", "#c8570f")
UNREACHABLE = "#b8b8b8"


def roads_data(result: Result, roads: RoadMap) -> dict[str, Any]:
    """Straight pieces, two vertices each, and their bands of travel."""
    edges, labels = _bands(result)
    band = np.searchsorted(edges, roads.travel) + ~np.isfinite(roads.travel)
    band = np.repeat(band, np.diff(roads.starts))
    continues = np.ones(len(band), bool)
    continues[roads.starts[1:] - 1] = False
    first = np.flatnonzero(continues)
    lonlat = np.column_stack([unwrap(roads.lonlat[:, 0], middle_lon(result)), roads.lonlat[:, 1]])
    pieces = np.rint(np.hstack([lonlat[first], lonlat[first + 1]]) * 1e5).astype(np.int64)
    band, grain = band[first], 1
    while len(pieces) > MOST_PIECES:  # snap to a coarser grid, on which short pieces vanish
        grain = max(2 * grain, int(np.ptp(pieces[:, 1])) // 8000)
        snapped = (pieces + grain // 2) // grain
        nodes = (snapped[:, ::2] - snapped[:, ::2].min()) * 2**26 + snapped[:, 1::2]
        rows = np.flatnonzero(nodes[:, 0] != nodes[:, 1])
        rows = rows[np.unique(np.sort(nodes[rows]) @ [1, 1j], return_index=True)[1]]
        pieces, band = snapped[rows] * grain, band[rows]
    colours = (*NEAR, *FAR, UNREACHABLE)
    keys = [{"label": label, "colour": colours[at]} for at, label in enumerate(labels)]
    return {
        "lon": pack(pieces[:, ::2] / 1e5),
        "lat": pack(pieces[:, 1::2] / 1e5),
        "band": pack(band),
        "keys": keys[: max(int(band.max(initial=0)) + 1, len(NEAR))],
    }


def _bands(result: Result) -> tuple[list[float], list[str]]:
    """The upper ends of the bands, and their labels. The radius, if any, is one of the ends."""
    radius, unit = result.scenario.radius, result.metrics.unit
    limit = radius.value if radius else ticks(0, result.metrics.p90 or 1)[-1]
    edges = [limit * share for share in (0.5, 0.75, 1, 1.5)]
    scale, symbol = (1000, "km") if unit == "m" and limit >= 1000 else (1, unit)
    ends = [f"{edge / scale:.4g} {symbol}" for edge in edges]
    labels = [f"Roads to {ends[0]}", *(f"to {end}" for end in ends[1:]), "more", "unreachable"]
    return edges, labels
