"""A dendrogram as SVG. Its scale is logarithmic, as the rule of the largest gap is."""

import math

import numpy as np
from markupsafe import Markup

from siting.model.explanation import Dendrogram
from siting.model.result import Result
from siting.report.page.charts import Scale, percent, svg_text
from siting.report.page.markup import tag
from siting.report.words.formats import counted, format_travel, travel_scale
from siting.report.words.terms import FEWEST_IN_PUBLIC, length_unit, too_few

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 1000, 76, 990, 20, 270
WIDEST_RANGE = 1e5  # lower joins are drawn at the foot
MOST_LEVEL_LABELS = 24  # with more leaves, their counts stand upright


def dendrogram_chart(result: Result, tree: Dendrogram) -> Markup:
    joins = np.argsort(-tree.ranks)  # in the order they were made
    levels = np.maximum.accumulate(tree.heights_m[joins])
    shown = [levels[0], levels[-1], tree.cut_m or levels[-1]]
    high = max(*shown, 1e-9) * 1.1
    low = max(min(shown) / 1.3, high / WIDEST_RANGE)

    def up(height: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * math.log(max(height / low, 1), high / low), 1)

    pitch = (RIGHT - LEFT) / len(tree.accidents)
    across = [round(LEFT + pitch * (leaf + 0.5), 1) for leaf in range(len(tree.accidents))]
    unit = length_unit(result)
    parts = _axis(tree, low, high, levels[-1], up, unit)

    # Each branch, known by the leaves at both its ends: its first and last leaf, x and y.
    branches = {leaf: (leaf, leaf, x, float(BOTTOM)) for leaf, x in enumerate(across)}
    for join, level in zip(joins.tolist(), levels.tolist(), strict=True):
        (first, _, x1, y1), (_, last, x2, y2), y = branches[join], branches[join + 1], up(level)
        cut = tree.ranks[join] < tree.units - 1
        site = result.sites.ids[tree.site[first]] if not cut and tree.site[first] >= 0 else None
        line = f"M{x1} {y1}V{y}H{x2}V{y2}"
        parts.append(tag("path", d=line, class_="cut-off" if cut else "branch", data_site=site))
        branches[first] = branches[last] = (first, last, round((x1 + x2) / 2, 1), y)

    if tree.cut_m is not None:
        where = f" at {format_travel(tree.cut_m, unit)}" if tree.distances else ""
        label = f"Cut{where}: {counted(tree.units, 'cluster')}"
        parts.append(tag("path", d=f"M{LEFT} {up(tree.cut_m)}H{RIGHT}M{LEFT} 8h27", class_="guide"))
        parts.append(svg_text(label, LEFT + 34, 12, "start", class_="label"))
    foot, height = _foot(result, tree, across, pitch)
    title = f"Dendrogram of {tree.linkage} clustering"
    box = f"0 0 {WIDTH} {height}"
    chart = tag("svg", *parts, *foot, viewBox=box, class_="chart", role="img", aria_label=title)
    frame = {"tabindex": 0, "role": "region", "aria_label": title}
    return tag("div", chart, class_="scroll dendrogram", **frame)


def _axis(
    tree: Dendrogram, low: float, high: float, top: float, up: Scale, symbol: str
) -> list[Markup]:
    """Distances, or shares of the top join where heights have no unit that means anything."""
    unit = travel_scale(0, symbol)[0] if tree.distances else top or 1.0
    steps = (1,) if high / low > 1000 else (1, 2, 5) if high / low > 5 else (1, 1.5, 2, 3, 5, 7)
    powers = range(math.floor(math.log10(low / unit)), math.ceil(math.log10(high / unit)) + 1)
    parts = []
    for value in (step * 10.0**power for power in powers for step in steps):
        if low <= value * unit <= high:
            scale, shown = travel_scale(value * unit, symbol)
            length = f"{value * unit / scale:,g} {shown}"
            y = up(value * unit)
            parts.append(tag("path", d=f"M{LEFT} {y}H{RIGHT}", class_="grid"))
            parts.append(
                svg_text(length if tree.distances else percent(value), LEFT - 8, y + 4, "end")
            )
    return parts


def _foot(
    result: Result, tree: Dendrogram, across: list[float], pitch: float
) -> tuple[list[Markup], int]:
    """The accidents in each leaf and the unit of each cluster, and where the chart then ends."""
    upright = len(across) > MOST_LEVEL_LABELS or tree.accidents.max() >= 100_000
    parts, y = [svg_text("Accidents", LEFT - 8, BOTTOM + 16, "end")], BOTTOM + 16
    for x, count in zip(across, tree.accidents.tolist(), strict=True):
        text = f"<{FEWEST_IN_PUBLIC}" if too_few(result.scenario, count) else f"{count:,}"
        if upright:
            parts.append(svg_text(text, x, y - 6, "end", transform=f"rotate(-90 {x} {y - 10})"))
        else:
            parts.append(svg_text(text, x, y))
    y += 7 * len(f"{tree.accidents.max():,}") if upright else 10
    if tree.site[0] < 0:
        return parts, y
    parts.append(svg_text("Site", LEFT - 8, y + 16, "end"))
    for row in np.unique(tree.site).tolist():
        first, last = (across[leaf] for leaf in np.flatnonzero(tree.site == row)[[0, -1]])
        site = result.sites.ids[row]
        bar = f"M{first - pitch / 2 + 2:.1f} {y}H{last + pitch / 2 - 2:.1f}"
        parts.append(tag("path", d=bar, class_="branch unit", data_site=site))
        parts.append(svg_text(site, (first + last) / 2, y + 16, class_="label"))
    return parts, y + 22
