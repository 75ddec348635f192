"""The sections of a plan's page, in order."""

from siting.model.result import Result
from siting.report.page.markup import tables_in
from siting.report.page.panel import Panel, tables_of
from siting.report.page.sections import accidents, basis, explain, firm, fleet, sites
from siting.report.page.sections.standards import stages, standards
from siting.report.page.sections.sweep import units_tried
from siting.report.page.table import Table
from siting.report.public.record import ShownPlan


def plan_panels(shown: ShownPlan) -> dict[str, Panel]:
    """By the id of each one's <section>."""
    result, dots, command = shown
    public = result.scenario.public
    panels = {
        "standards": standards(result),
        "stages": stages(result),
        "change": accidents.before_and_after(result),
        "responses": fleet.responses(result),
        "fleet-sizes": fleet.sizes(result),
        "hours": fleet.hours(result),
        "closures": sites.closures(result),
        "sites": sites.each_site(result),
        "stability": firm.stability(result),
        "elsewhere": firm.elsewhere(result),
        "units": units_tried(result),
        "groups": accidents.groups(result),
        "day": fleet.day(result),
        "opening": sites.opening_order(result),
        "missed": accidents.missed_accidents(result),
        **{f"panel-{number}": panel for number, panel in enumerate(explain.panels(result), 1)},
        "basis": basis.basis(result, dots, command),
    }
    return {id: each for id, each in panels.items() if each and not (public and each.data)}


def plan_tables(result: Result, panels: dict[str, Panel]) -> tuple[Table, ...]:
    """The figures that the page has as tiles, and then its tables."""
    return tables_in(accidents.main_figures(result)) + tables_of(panels)
