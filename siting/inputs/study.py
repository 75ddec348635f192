"""Read everything that a scenario names."""

from functools import partial
from typing import Any

from siting.budget import Progress
from siting.inputs.accidents.read import read_accidents
from siting.inputs.accidents.responses import with_stations
from siting.inputs.calibration import calibration_of, check_like_calls
from siting.inputs.formats.encodings import is_encoding
from siting.inputs.positions.earth import regions_near, towns_near
from siting.inputs.positions.systems import parse_crs
from siting.inputs.reader import Reader
from siting.inputs.sites.read import SiteFile, read_sites
from siting.inputs.sites.written import with_todays_units
from siting.model.arrays import Floats
from siting.model.errors import InputError
from siting.model.fitted import as_fitted
from siting.model.places import Sites
from siting.model.scenario import READING_OPTIONS, Scenario
from siting.model.study import Study

# The options that each part depends on, besides --crs, --encoding and --hidden-rows.
_ACCIDENTS = (
    *("accidents", *READING_OPTIONS, "holdout"),
    *("load", "response", "responder", "job", "also"),
)
_SITES = {
    "existing": ("existing", "existing_only", "capacity", "vehicles", "counts_vehicles"),
    "candidates": ("candidates", "candidates_only", "capacity", "site_cost"),
    "sites": ("sites", "sites_only", "capacity", "vehicles", "counts_vehicles"),
    "init": ("init",),
}
_MATRIX = ("matrix", *_ACCIDENTS, *(option for options in _SITES.values() for option in options))
_ROADS = ("roads", "road_speeds", "speed_column")


def read_study(
    scenario: Scenario,
    progress: Progress = lambda step: None,
    memo: dict[Any, Any] | None = None,
) -> Study:
    """Scenarios that are read with one `memo` share whatever they have in common."""
    calibration, its_file = calibration_of(scenario)
    reader = Reader(as_fitted(scenario, calibration), memo)
    if scenario.crs is not None:
        parse_crs(scenario.crs)
    if scenario.encoding is not None and not is_encoding(scenario.encoding):
        raise InputError(f"--encoding has no {scenario.encoding!r}. Try cp1250, cp1251 or cp932.")
    area = matrix = roads = None
    if scenario.within is not None:
        from siting.inputs.areas import read_area

        area = reader.once("area", ("within",), partial(read_area, scenario.within, reader))

    progress("Reading the accidents")
    demand = reader.once("accidents", _ACCIDENTS, partial(read_accidents, reader, area))
    files = _site_files(reader, demand.accidents.lonlat, area)
    sites = {option: file.sites for option, file in files.items()}

    accidents, held_out = demand.accidents, demand.held_out
    if scenario.responder is not None:
        accidents, held_out = with_stations(accidents, held_out, sites["sites"], reader)
    if scenario.matrix is not None:
        from siting.inputs.matrix import read_matrix

        progress("Reading the travel table")
        matrix = reader.once("matrix", _MATRIX, partial(read_matrix, reader, demand, files))
        sites = {option: file.numbered() for option, file in files.items()}
    if scenario.roads is not None:
        from siting.inputs.roads.read import read_network

        roads = reader.once("roads", _ROADS, partial(read_network, reader, progress))
    if scenario.crs is not None and not any(reader.used_crs):
        reader.notices.append(
            f"--crs {scenario.crs} was not needed: every file is in degrees or states its system."
        )
    reader.notices += check_like_calls(calibration, demand.accidents, scenario)
    study = Study(
        accidents,
        demand.intake,
        (*reader.files, *its_file),
        tuple(dict.fromkeys(reader.notices)),
        demand.crs,
        held_out,
        sites.get("existing", Sites.at()),
        sites.get("candidates"),
        sites.get("sites"),
        sites.get("init"),
        area,
        roads,
        matrix,
        towns_near(demand.intake.bbox),
        calibration,
        regions=regions_near(demand.intake.bbox),
        site_columns=tuple(own for file in files.values() for own in file.columns),
    )
    if "sites" in files and scenario.responder is None:
        return with_todays_units(study, files["sites"].fates)
    return study


def _site_files(reader: Reader, accidents: Floats, area: Any) -> dict[str, SiteFile]:
    files = {}
    for option, depends_on in _SITES.items():
        source = getattr(reader.scenario, "init_file" if option == "init" else option)
        if source is not None:
            limit = area if option == "candidates" else None
            read = partial(read_sites, source, option, reader, accidents, limit)
            files[option] = reader.once(option, (*depends_on, *_ACCIDENTS, "matrix"), read)
    return files
