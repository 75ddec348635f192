"""The panels that show how a clustering method reached its answer."""

from typing import Any

import numpy as np

from siting.model.explanation import ELLIPSE_SHARE
from siting.model.result import Result
from siting.report.map.dots import dots_of
from siting.report.map.packing import pack
from siting.report.page.assets import fragment, panel_script
from siting.report.page.charts import Line, Mark, percent, share_chart
from siting.report.page.markup import table
from siting.report.page.panel import Panel
from siting.report.page.sections.dendrogram import dendrogram_chart
from siting.report.page.sections.rules import rules_panel
from siting.report.page.table import share_cell, travel_cell
from siting.report.words.formats import format_share
from siting.report.words.terms import FEWEST_IN_PUBLIC, length_unit

MOST_CENTRES = 100_000  # over all the rounds that a page plays
MOST_LISTED = 60


def panels(result: Result) -> list[Panel]:
    """With `--public` none carries data: k-means starts at accidents, and an ellipse can trace
    a handful of them."""
    makers = (rules_panel, _rounds, _dendrogram, _ellipses)
    return [panel for make in makers if (panel := make(result))]


def _rounds(result: Result) -> Panel | None:
    rounds, public = result.explanation.rounds, result.scenario.public
    if not (rounds and result.new_units):
        return None
    left = [each.wcss_m2 / rounds[0].wcss_m2 if rounds[0].wcss_m2 else 1.0 for each in rounds]
    swaps = [at for at, each in enumerate(rounds) if each.swapped]
    chart = share_chart(
        "The score, as a share of the first round's",
        [Line("Score", range(1, len(rounds) + 1), left)],
        "Round",
        marks=[Mark("", at + 1, left[at]) for at in swaps],
        from_zero=False,
    )
    step = -(-len(rounds) * len(result.sites) // MOST_CENTRES)
    played = sorted({*range(0, len(rounds), step), *swaps, len(rounds) - 1})
    moved = not public and np.abs(rounds[-1].lonlat - result.sites.lonlat).max() > 1e-6
    html = fragment(
        "explain_rounds.html",
        result=result,
        chart=chart,
        rounds=len(rounds),
        played=len(played),
        swaps=len(swaps),
        left=format_share(left[-1]),
        moved=result.explanation.converged and moved,
    )
    title = "How k-means found these sites"
    if public:
        return Panel(title, html)
    data = {
        "rounds": [
            {"number": at + 1, "wcss": format_share(left[at]), "swapped": rounds[at].swapped}
            for at in played
        ],
        "lonlat": pack(np.round([rounds[at].lonlat for at in played], 8)),
        "converged": result.explanation.converged,
        "onSphere": result.scenario.distance == "haversine",
    }
    return Panel(
        title, html, script=panel_script("startPlayback", "player.js", "playback.js"), data=data
    )


def _dendrogram(result: Result) -> Panel | None:
    tree = result.explanation.dendrogram
    if tree is None or not len(tree.ranks):
        return None
    own = tree.linkage == result.scenario.chosen_method
    from_the_top = tree.heights_m[np.argsort(tree.ranks)]
    html = fragment(
        "explain_dendrogram.html",
        result=result,
        tree=tree,
        own=own,
        chart=dendrogram_chart(result, tree),
        inverted=bool((np.diff(from_the_top) > 1e-6).any()),
        strays=_strays(result) if own else None,
    )
    title = "The tree of clusters" if own else "Ward's tree of clusters, as a cross-check"
    return Panel(
        title, html, script=panel_script("startClusters", "clusters.js"), data=_clusters(result)
    )


def _ellipses(result: Result) -> Panel | None:
    ellipses, clusters = result.explanation.ellipses, result.explanation.clusters
    if not ellipses or clusters is None:
        return None
    unit = length_unit(result)
    held = np.bincount(clusters, result.accidents.weight > 0, len(ellipses))
    rows = [
        [name, share_cell(ellipse.share), *(travel_cell(2 * m, unit) for m in ellipse.semi_axes_m)]
        for name, ellipse, count in zip(result.sites.names, ellipses, held, strict=True)
        if count >= FEWEST_IN_PUBLIC or not result.scenario.public
    ]
    titles = ["Site", "Share", "Length", "Width"]
    listing = table("The ellipses", titles, rows) if 0 < len(rows) <= MOST_LISTED else None
    html = fragment(
        "explain_ellipses.html",
        result=result,
        inside=percent(ELLIPSE_SHARE),
        table=listing,
        strays=_strays(result),
    )
    title, script = "The clouds behind these sites", panel_script("startClusters", "clusters.js")
    if data := _clusters(result):
        data["ellipses"] = pack(np.round([ellipse.lonlat for ellipse in ellipses], 6))
    return Panel(title, html, script=script, data=data)


def _clusters(result: Result) -> dict[str, Any] | None:
    clusters = result.explanation.clusters
    if clusters is None or result.scenario.public:
        return None
    return {"clusters": pack(dots_of(result.accidents).pick(clusters))}


def _strays(result: Result) -> int:
    """How many accidents are served by another unit than their cluster's."""
    site = result.service.site
    return int(((site >= 0) & (site != result.explanation.clusters)).sum())
