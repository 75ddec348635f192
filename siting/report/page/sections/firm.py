"""Where else would do, and how firm the sites are."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
import shapely

from siting.model.firmness import FIRM, Alternatives
from siting.model.quantities import EARTH_RADIUS_M
from siting.model.result import Result
from siting.model.sphere import compass, unit_vectors
from siting.report.map.dots import middle_lon
from siting.report.map.packing import pack
from siting.report.map.shapes import pack_shapes
from siting.report.page.assets import panel_script
from siting.report.page.markup import MOST_ROWS, lede, note, table, tag
from siting.report.page.panel import Panel
from siting.report.page.sections.sites import namer
from siting.report.page.table import SHARE, Cell, cell, change_cell, measure_cell
from siting.report.words import firm
from siting.report.words.formats import capitalised, format_travel
from siting.report.words.places import locator
from siting.report.words.terms import length_unit, on_which, unit_of

TITLE = "Where else would do"
MOST_SITES = 100  # in the table of runners-up; the file has them all
MOST_CORNERS, MOST_LANDINGS = 30_000, 20_000  # on the map


def elsewhere(result: Result) -> Panel | None:
    firmness = result.firmness
    if firmness.left_out:
        return Panel(TITLE, lede(firm.LEFT_OUT[firmness.left_out]))
    found, areas = firmness.alternatives, firmness.search_areas
    if found is None or not (len(found.site) or areas):
        return None
    named, unit, by_site = namer(result), unit_of(result), defaultdict(list)
    for row, site in enumerate(found.site.tolist()):
        by_site[site].append(row)
    ground = {area.site: area for area in (areas.areas if areas else ())}
    ranks = max(map(len, by_site.values()), default=0)
    new = np.flatnonzero(~result.sites.existing).tolist()
    runner_up = _runner_up_cells(result, found)
    rows, shapes = [], list[Any]()
    for site in new[:MOST_SITES]:
        cells = [named(site)]
        if area := ground.get(site):
            size, symbol = firm.area_in(area.area_m2, unit)
            shown = firm.format_area(area.area_m2, unit) if area.ground else "no room to move"
            if area.ground:
                shown = tag("button", shown, class_="place", data_area=len(shapes))
                shapes.append(area.ground)
            cells.append(Cell(size, shown, symbol))
        listed = [runner_up(row) for row in by_site[site]]
        rows.append([*cells, *listed, *[cell(None)] * (ranks - len(listed))])
    heads = [capitalised(result.scenario.unit_word), *["Search area"] * bool(areas)]
    heads += ["Runner-up", "Second runner-up", "Third runner-up"][:ranks]
    said = [firm.areas_note(result), firm.runners_up_note(found) * bool(ranks), firm.OTHERS_STAY]
    under = (
        "Under each runner-up is where it lies from the site, and the change in the plan's "
        f"{firm.figure_name(result, found)}. Choose one to see it on the map."
    ) + " They are ranked over all the stages; the change is the last one's." * bool(result.stages)
    cut = f" These are the first {MOST_SITES}; alternatives.csv has all." * (len(new) > MOST_SITES)
    shapes += [
        area.ground for site in new[MOST_SITES:] if (area := ground.get(site)) and area.ground
    ]
    return Panel(
        TITLE,
        lede(*said, on_which(result)),
        table(TITLE, heads, rows),
        note(under + cut) if ranks else None,
        script=panel_script("startElsewhere", "firm.js"),
        data=pack_shapes(_drawn(shapes), middle_lon(result.accidents)),
    )


def stability(result: Result) -> Panel | None:
    if (found := result.firmness.stability) is None:
        return None
    named, new = namer(result), np.flatnonzero(~result.sites.existing)
    speeds = {"If travel is slower": found.slower, "If travel is faster": found.faster}
    kept = {head: of for head, of in speeds.items() if of is not None}
    rows = [
        [
            named(site),
            Cell(share, f"{share:.0%}", SHARE).with_bar(share),
            capitalised(firm.verdict(share)),
            *("Stays" if of[row] else "Moves" for of in kept.values()),
        ]
        for row, (site, share) in enumerate(
            zip(new[:MOST_ROWS], found.share.tolist(), strict=False)
        )
    ]
    heads = [capitalised(result.scenario.unit_word), "Comes back", "Verdict", *kept]
    said = [firm.stability_note(result), firm.rivals_note(result)]
    if (found.share < FIRM).any():
        said.append("Where a site is not firm, land, cost and access can decide.")
    script, landings = "", None
    if found.landings is not None:
        said.append("The map shows where the sites of those plans landed.")
        script = panel_script("startLandings", "firm.js")
        landings = pack(found.landings[:MOST_LANDINGS].round(5))
    parts = lede(*said), table("Stability", heads, rows), note(firm.stability_method(result))
    return Panel("How firm the sites are", *parts, script=script, data=landings)


def _runner_up_cells(result: Result, found: Alternatives) -> Callable[[int], Cell]:
    whereabouts, name, unit = locator(result), found.metric, unit_of(result)

    def runner_up(row: int) -> Cell:
        at, own = found.places.lonlat[row], found.places.names[row] or found.places.ids[row]
        figure, planned = found.figure[row], getattr(result.metrics, name)
        figure = planned if math.isclose(figure, planned) else figure
        change = change_cell(result.metrics, SimpleNamespace(**{name: figure}), name, unit)
        misses = found.met is not None and result.met and not found.met[row]
        label = cell(own or whereabouts(at))
        button = tag(
            "button",
            label.shown,
            class_="place",
            data_place=f"{at[0]:.7f},{at[1]:.7f}",
            data_instead=result.sites.ids[found.site[row]],
        )
        start = result.sites.lonlat[found.site[row]]
        metres = EARTH_RADIUS_M * np.arccos((unit_vectors(start) @ unit_vectors(at)).clip(-1, 1))
        way = f"{format_travel(metres, length_unit(result))} {compass(start, at)}"
        more = {
            "{}, from the site": way,
            "{}, change": change,
            "{}, plan's figure": measure_cell(float(figure), name, unit),
        }
        missed = "a standard" if result.standards else "the target"
        small = f"{way}: {change.shown}{f', misses {missed}' * bool(misses)}"
        return replace(label, shown=button).over(small, more)

    return runner_up


def _drawn(shapes: list[Any]) -> Any:
    """Outlines as the files have them; or, if they have too many corners, simpler ones."""
    drawn = np.array(shapes, object)
    if shapely.get_num_coordinates(drawn).sum() <= MOST_CORNERS:
        return drawn
    return shapely.simplify(drawn, np.sqrt(shapely.area(drawn)) / 20)
