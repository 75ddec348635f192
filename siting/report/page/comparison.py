"""The comparison's `report.html`."""

from siting.model.comparison import Compared
from siting.report.map.changes import changes_data
from siting.report.map.data import map_data, plan_data
from siting.report.page.answer import for_callouts
from siting.report.page.assets import render
from siting.report.page.folium_map import embedded_map
from siting.report.page.markup import tables_in
from siting.report.page.panel import Page, tables_of
from siting.report.page.sections import comparison as sections
from siting.report.page.sections import pairs
from siting.report.page.sections.standards import compared_standards
from siting.report.public.record import shown_comparison
from siting.report.words import ranking
from siting.report.words.formats import in_a_row


def comparison_page(compared: Compared, reports: dict[str, str] | None = None) -> Page:
    """`reports` are the addresses of plans' own pages, by name."""
    compared, dots = shown_comparison(compared)
    links = {} if compared.basis.public else reports or {}  # they lead into private folders
    first, *others = (standing.entry for standing in compared.standings)
    tables = pairs.figure_tables(compared)
    made = {
        "standards": compared_standards(compared),
        "sites": sections.sites(compared, links),
        "curves": pairs.curves(compared),
        "gains": pairs.gains_and_losses(compared),
        "missed": sections.still_uncovered(compared),
        "groups": sections.groups(compared),
        "planning": pairs.planning_data(tables),
        "basis": sections.basis(compared),
    }
    panels = {id: panel for id, panel in made.items() if panel}
    names = [standing.entry.name for standing in compared.standings]
    estimate, drawn = first.travel * (first.metrics.unit == "min"), map_data(first, dots)
    html = render(
        "comparison.html",
        title=compared.name,
        heading=compared.basis.title,
        place=f"{len(names)} plans",
        names=names,
        headline=ranking.headline(compared),
        standfirst=in_a_row(ranking.standfirst(compared), estimate),
        lead=next(iter(tables.items())),
        changes_note=pairs.changes_note(compared),
        callouts=for_callouts(missed=ranking.missed(compared), notices=compared.notices),
        map_note=sections.map_note(compared, dots),
        maps=[embedded_map("left"), embedded_map("right")],
        base_map=drawn["tiles"],
        data={
            "map": drawn,
            "others": [plan_data(other, dots) for other in others],
            "names": names,
            "changes": changes_data(compared, dots),
            "shown": ranking.strongest(compared),
        },
        panels=panels,
    )
    return Page(html, tables_in(next(iter(tables.values()))) + tables_of(panels))
