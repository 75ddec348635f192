"""The files of a plan, and the folder they go to."""

import hashlib
import json
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import shapely

from siting.model.folder_format import ASSIGNMENTS_FILE, HOLDOUT_FILE, PAGE_FILE, PLAN_FILE
from siting.model.options import each_source
from siting.model.places import SITE_DECIMALS
from siting.model.result import Result
from siting.model.scenario import OPTIONS, Scenario
from siting.report.files.firm import (
    ALTERNATIVES_FILE,
    SEARCH_AREAS_FILE,
    alternatives_table,
    search_area_rows,
)
from siting.report.files.folder import check_room, write_folder
from siting.report.files.geopackage import GEOPACKAGE_FILE, write_geopackage
from siting.report.files.record import Record, plan_record, scenario_record
from siting.report.files.site_columns import site_rows
from siting.report.files.tables import assignment_table, holdout_table, skipped_table, write_csv
from siting.report.files.workbook import TABLES_FILE, write_workbook
from siting.report.page.panel import Page
from siting.report.words.naming import plan_name

MAPS = Path("maps")
MOST_NAME_BYTES = 100
SITES_CSV, SITES_GEOJSON = "sites.csv", "sites.geojson"
AREAS_FILE, SKIPPED_FILE = "areas.geojson", "skipped.csv"
_WINDOWS_DEVICE = r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?"


def save_plan(result: Result, folder: Path | None = None) -> Path:
    """Write every file, all or nothing, to `folder` or else to maps/<name>/."""
    scenario = result.scenario
    folder = folder or default_folder(
        plan_name(scenario), None if scenario.name else _identity(result)
    )
    return write_folder(folder, lambda new: write_plan(result, new), input_paths(scenario))


def check_folder(scenario: Scenario, folder: Path | None = None) -> None:
    """Refuse before the search a folder that `save_plan` would refuse after it."""
    names = [PAGE_FILE, PLAN_FILE, SITES_CSV, SITES_GEOJSON, AREAS_FILE, ASSIGNMENTS_FILE]
    names += [ALTERNATIVES_FILE, SEARCH_AREAS_FILE, TABLES_FILE, GEOPACKAGE_FILE, SKIPPED_FILE]
    check_ahead(scenario, folder, names + [HOLDOUT_FILE] * (scenario.holdout is not None))


def check_ahead(scenario: Scenario, folder: Path | None, names: list[str]) -> None:
    """With no --name, the folder's tag awaits the inputs' contents; any new one will do."""
    folder = folder or default_folder(plan_name(scenario), None if scenario.name else "new")
    check_room(folder, names, input_paths(scenario))


def write_plan(result: Result, folder: Path) -> None:
    from siting.report.map.areas import service_areas
    from siting.report.page.plan import plan_page

    sites = site_rows(result)
    with ThreadPoolExecutor(1) as beside:  # pyarrow lets go of the interpreter while it writes
        tables = beside.submit(_write_tables, result, sites, folder)
        write_page(folder, plan_page(result))
        _write_features(folder / SITES_GEOJSON, sites, [_point(site) for site in sites])
        _write_features(folder / AREAS_FILE, sites, _geojson(service_areas(result)))
        _write_geopackage(folder / GEOPACKAGE_FILE, sites, service_areas(result), result)
        _write_elsewhere(result, folder)
        write_record(folder / PLAN_FILE, plan_record(result))
        tables.result()


def _identity(result: Result) -> Record:
    """What makes a plan the same one again: its options and its inputs' contents."""
    record, files = scenario_record(result), {file.option for file in result.study.files}
    # A file is known by its hash, however its path was typed. Defaults are left out, so that a
    # later release's options do not move the folder.
    stated = {"accidents", "method", "inputs", *result.scenario.given()} - files
    return {name: record[name] for name in stated}


def default_folder(name: str, identity: Any = None) -> Path:
    """A folder directly in maps/, and a different one for each `identity`."""
    return MAPS / (folder_name(name) + ("" if identity is None else f"-{_tag(identity)}"))


def folder_name(name: str) -> str:
    """The name itself if every system takes it for one plain folder, else a likeness of it."""
    safe = re.sub(r"[^\w +,.()%=@&'-]+", "-", name).strip(" .-")
    safe = safe.encode()[:MOST_NAME_BYTES].decode(errors="ignore")
    if safe == name and not re.fullmatch(_WINDOWS_DEVICE, name):
        return name
    return f"{safe.replace('.', '-') or 'plan'}-{_tag(name)}"


def input_paths(scenario: Scenario) -> Iterator[Path]:
    given = (value for name, value in scenario.given().items() if OPTIONS[name].may_be_file)
    for source in chain(scenario.accidents, *map(each_source, given)):
        if isinstance(source, str):
            yield from map(Path, {source, source.rsplit("#", 1)[0]})


def write_page(folder: Path, page: Page) -> None:
    write_text(folder / PAGE_FILE, page.html)
    write_workbook(folder / TABLES_FILE, page.tables)


def write_record(path: Path, record: Record) -> None:
    write_text(path, json.dumps(record, indent=1) + "\n")


def write_text(path: Path, text: str) -> None:
    path.write_bytes(text.encode())


def _tag(identity: Any) -> str:
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:8]


def _write_tables(result: Result, sites: list[Record], folder: Path) -> None:
    sites = [site | _degrees(site) for site in sites]
    write_csv(folder / SITES_CSV, pa.Table.from_pylist(sites))
    write_csv(folder / ASSIGNMENTS_FILE, assignment_table(result))
    write_csv(folder / SKIPPED_FILE, skipped_table(result.study.intake))
    if (holdout := holdout_table(result)) is not None:
        write_csv(folder / HOLDOUT_FILE, holdout)


def _write_elsewhere(result: Result, folder: Path) -> None:
    if (alternatives := alternatives_table(result)) is not None:
        write_csv(folder / ALTERNATIVES_FILE, alternatives)
    rows, ground = search_area_rows(result)
    if rows:
        _write_features(folder / SEARCH_AREAS_FILE, rows, _geojson(shapely.orient_polygons(ground)))


def _degrees(site: Record) -> dict[str, str]:
    return {axis: f"{site[axis]:.{SITE_DECIMALS}f}" for axis in ("lon", "lat")}


def _point(site: Record) -> Record:
    position = [msgspec.Raw(degrees) for degrees in _degrees(site).values()]
    return {"type": "Point", "coordinates": position}


def _geojson(shapes: Any) -> list[Record | None]:
    return [text and json.loads(text) for text in shapely.to_geojson(shapes)]


def _properties(site: Record) -> Record:
    return {key: value for key, value in site.items() if key not in ("lon", "lat")}


def _write_geopackage(path: Path, sites: list[Record], areas: Any, result: Result) -> None:
    points = shapely.points([(site["lon"], site["lat"]) for site in sites])
    parts, site = shapely.get_parts(areas, return_index=True)
    shapes = shapely.multipolygons(parts, indices=site, out=areas.copy())
    rows, (searched, ground) = list(map(_properties, sites)), search_area_rows(result)
    layers = {"sites": ("POINT", points, rows), "areas": ("MULTIPOLYGON", shapes, rows)}
    if any(ground):
        layers["search_areas"] = "MULTIPOLYGON", ground, searched
    write_geopackage(path, layers, result.study.crs)


def _write_features(path: Path, sites: list[Record], geometries: list[Any]) -> None:
    features = [
        {"type": "Feature", "properties": _properties(site), "geometry": geometry}
        for site, geometry in zip(sites, geometries, strict=True)
    ]
    collection = {"type": "FeatureCollection", "features": features}
    path.write_bytes(msgspec.json.encode(collection, enc_hook=lambda array: array.tolist()))
