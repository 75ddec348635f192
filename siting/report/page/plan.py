"""The plan's `report.html`, and its map by itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

from siting.model.result import Result
from siting.report.map.data import map_data
from siting.report.page.answer import callouts, remarks, tiles
from siting.report.page.assets import map_scripts, render
from siting.report.page.contents import plan_panels, plan_tables
from siting.report.page.folium_map import PlanMap, embedded_map
from siting.report.page.panel import Page
from siting.report.page.whatif import what_if_data
from siting.report.public.record import shown_plan
from siting.report.words.assumed import holdout_note
from siting.report.words.figures import figure_titles
from siting.report.words.formats import counted, in_a_row
from siting.report.words.naming import plan_name
from siting.report.words.proof import proof
from siting.report.words.sentences import headline
from siting.report.words.shortfall import target_note
from siting.report.words.terms import accident_noun, unit_noun, units_title, unserved

if TYPE_CHECKING:
    import folium

AIM_BYTES = 3_000_000  # for the whole page
FRAME_BYTES = 100_000  # its heading, styles and the scripts that are not the map's


def plan_page(result: Result) -> Page:
    """One HTML file that needs no network, but for the street map beneath the plan."""
    result, dots, _ = shown = shown_plan(result)
    panels = plan_panels(shown)
    # Edits can give a radius, or cut accidents off, so the what-if has every row.
    rows = {"units": units_title(unit_noun(result)), "covered": ""} | figure_titles(result)
    rows["unreachable"] = unserved(result.scenario).capitalize()
    drawn = map_data(result, dots)
    parts = [drawn, map_scripts(drawn["tiles"]), *(vars(panel) for panel in panels.values())]
    room_bytes = AIM_BYTES - FRAME_BYTES - sum(len(str(part)) for part in parts)
    html = render(
        "plan.html",
        title=plan_name(result.scenario),
        heading=result.scenario.title,
        units=result.scenario.unit_word.plural,
        place=result.study.intake.place,
        headline=headline(result),
        standfirst=in_a_row(holdout_note(result), target_note(result)),
        proof=proof(result),
        bounded=result.optimality and result.optimality.bound is not None,
        remarks=remarks(result),
        tiles=tiles(result),
        callouts=callouts(result),
        map=embedded_map("plan"),
        map_data=drawn,
        base_map=drawn["tiles"],
        what_if=what_if_data(result, dots, room_bytes),
        what_if_of=result.insights.holdout
        and counted(len(result.accidents), accident_noun(result)),
        what_if_rows=rows,
        panels=panels,
    )
    return Page(html, plan_tables(result, panels))


def build_map(result: Result) -> folium.Map:
    """The map alone, to show in a notebook, save, or add to."""
    result, dots, _ = shown_plan(result)
    return PlanMap(map_data(result, dots))
