"""plan.json: the plan's figures, and all that is needed to tell what they rest on."""

import json
from dataclasses import asdict
from math import inf
from typing import Any

import siting
from siting.model.folder_format import FORMAT, TRAVEL_COLUMNS
from siting.model.insights import UnitStep
from siting.model.places import Sites
from siting.model.result import Measured, Result, Shortfall
from siting.model.scenario import OPTIONS
from siting.report.files.firm import firmness_record, stability_columns
from siting.report.files.fleet import simulation_record, vehicle_columns
from siting.report.map.site_figures import site_figures
from siting.report.words.formats import encodable
from siting.report.words.naming import command, plan_name, shown_source, typed_option
from siting.report.words.places import locator
from siting.report.words.shortfall import advice
from siting.report.words.terms import main_figure

Record = dict[str, Any]


def plan_record(result: Result) -> Record:
    intake, insights, explanation = result.study.intake, result.insights, result.explanation
    record = {
        "format": FORMAT,
        "name": plan_name(result.scenario),
        "command": command(result.scenario),
        "scenario": scenario_record(result),
        "input": {
            "rows": intake.rows,
            "used": intake.used,
            "skipped": intake.skipped_counts,
            "bbox": intake.bbox,
            "place": intake.place,
        },
        "travel": {"description": result.travel, "straight_line": _fields(result.geometry)},
        "sites": site_records(result),
        **rearrangement_record(result),
        "metrics": asdict(result.metrics),
        "met": result.met,
        **firmness_record(result),
        "standards": standards_record(result),
        "stages": [asdict(stage) for stage in result.stages],
        "simulation": simulation_record(result),
        "optimality": _fields(result.optimality),
        "choice": asdict(result.choice),
        "shortfall": result.shortfall and _shortfall(result, result.shortfall),
        "missed": {miss.cause: len(miss.rows) for miss in result.misses},
        "kmeans_need": _fields(result.kmeans_need),
        "rules": [asdict(verdict) for verdict in explanation.verdicts],
        "mixture": None
        if explanation.bic is None
        else {"log_likelihood": explanation.log_likelihood, "bic": explanation.bic},
        "before": _fields(insights.before),
        "grouped_by": result.accidents.groups and result.accidents.groups.title,
        "groups": [asdict(group) for group in insights.groups],
        "opening": [_step(result, step) for step in insights.opening],
        "closing": [_step(result, step) for step in insights.closing],
        "holdout": insights.holdout
        and {
            "accidents": len(insights.holdout.service.site),
            "metrics": asdict(insights.holdout.metrics),
            "runs": _fields(insights.holdout.service.runs),
            "before": _fields(insights.holdout.before),
            "groups": [asdict(group) for group in insights.holdout.groups],
        },
        "notices": result.notices,
        "runs": _fields(result.service.runs),
        "sweep": [
            {
                "units": row.units,
                "value": row.value,
                **row.metrics.figures(),
                "sites": row.sites.lonlat,
            }
            for row in result.sweep
        ],
    }
    if calibration := result.study.calibration:  # for comparing, when its own folder may be gone
        record["calibration"] = json.loads(calibration.to_json())
    return plain(record)


def scenario_record(result: Result) -> Record:
    scenario = result.scenario
    return {
        "accidents": [shown_source(source) for source in scenario.accidents],
        **{name: typed_option(name, getattr(scenario, name)) for name in OPTIONS},
        "method": scenario.chosen_method,
        "inputs": [asdict(file) for file in result.study.files],
        "version": siting.__version__,
    }


def rearrangement_record(plan: Measured) -> Record:
    moves = [
        {"id": plan.sites.ids[to], "from": plan.closed.lonlat[origin], "to": plan.sites.lonlat[to]}
        for origin, to in plan.moves
    ]
    return {"closed": _rows(_site_columns(plan, plan.closed)), "moves": moves}


def standards_record(plan: Measured) -> list[Record]:
    return [
        {"text": each.text, "covered": each.covered, "met": each.met, "held_out": each.held_out}
        for each in plan.standards
        if not each.is_target
    ]


def site_records(result: Result, steps: bool = True) -> list[Record]:
    """With the page's figures for each. The `steps` of opening and closing take new searches."""
    sites, service, insights = result.sites, result.service, result.insights
    figures = site_figures(result)
    travel = TRAVEL_COLUMNS[result.metrics.unit]
    names = {"accidents": "accidents", "weight": "weight"}
    names |= {"covered": "covered"} if result.scenario.radius else {}
    names |= {f"mean_{travel}": "mean", f"max_{travel}": "max"}
    columns = _site_columns(result, sites)
    columns |= {column: [getattr(of, name) for of in figures] for column, name in names.items()}
    if result.stages:
        new = range(result.new_units)
        columns["stage"] = [None] * (len(sites) - len(new)) + list(map(result.stage_of, new))
    if steps and len(insights.opening) > 1:
        order = {step.site: number for number, step in enumerate(insights.opening, 1)}
        columns["order"] = [order.get(row) for row in range(len(sites))]
    if steps and len(insights.closing) > 1:
        name = main_figure(result.scenario)
        without = {step.site: getattr(step, name) for step in insights.closing}
        columns[f"plan_{name}_if_closed"] = [without.get(row) for row in range(len(sites))]
    if sites.capacity is not None:
        columns["load"] = service.per_site(len(sites), result.accidents.load).tolist()
        columns["capacity"] = [None if most == inf else most for most in sites.capacity.tolist()]
    if sites.cost is not None:
        columns["cost"] = sites.cost.tolist()
    return _rows(columns | vehicle_columns(result) | stability_columns(result))


def _site_columns(plan: Measured, sites: Sites) -> Record:
    lon, lat = sites.lonlat.T.tolist()
    existing = sites.existing.tolist()
    columns = {"id": sites.ids, "name": sites.names, "lon": lon, "lat": lat, "existing": existing}
    columns["where"] = list(map(locator(plan), sites.lonlat))
    if plan.streets:
        columns["street"] = [plan.streets.get(at) or None for at in zip(lon, lat, strict=True)]
    return columns


def _rows(columns: Record) -> list[Record]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def plain(record: Record) -> Record:
    """As JSON would give it back: lists, Python numbers, and null for what is not finite."""
    text = json.dumps(record, default=lambda array: array.tolist(), ensure_ascii=False)
    return json.loads(encodable(text), parse_constant=lambda _: None)


def _fields(value: Any) -> Record | None:
    return None if value is None else asdict(value)


def _step(result: Result, step: UnitStep) -> Record:
    return {**asdict(step), "site": result.sites.ids[step.site]}


def _shortfall(result: Result, shortfall: Shortfall) -> Record:
    rows = shortfall.out_of_reach
    ids = None if rows is None else list(map(str, result.accidents.ids.take(rows).to_pylist()))
    fields = {name: getattr(shortfall, name) for name in ("impossible", "highest_cover")}
    return {**fields, "out_of_reach": ids, "advice": advice(result)}
