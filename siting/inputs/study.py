"""Read everything that a scenario names."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.csv

from siting.model.places import Accidents, Sites
from siting.model.scenario import Scenario
from siting.model.study import Intake, Skipped, Study


def read_study(
    scenario: Scenario,
    progress: Callable[[str], None] = lambda step: None,
    memo: dict[Any, Any] | None = None,
) -> Study:
    path = Path(scenario.accidents[0])
    lonlat = _positions(path)
    usable = np.isfinite(lonlat).all(axis=1) & lonlat.any(axis=1)
    lonlat = lonlat[usable]
    skipped = Skipped(path.name, "no position", np.flatnonzero(~usable) + 2)
    west, south, east, north = *lonlat.min(axis=0).tolist(), *lonlat.max(axis=0).tolist()
    roads = None
    if scenario.roads is not None:
        from siting.inputs.roads import read_roads

        roads = read_roads(scenario, progress=progress)
    return Study(
        Accidents(lonlat, np.ones(len(lonlat)), pa.array(np.flatnonzero(usable) + 1)),
        Intake(
            len(usable),
            len(lonlat),
            () if usable.all() else (skipped,),
            (west, south, east, north),
            f"around {lonlat[0, 1]:.1f}, {lonlat[0, 0]:.1f}",
        ),
        existing=_sites(scenario.existing, existing=True) or Sites.at(),
        candidates=_sites(scenario.candidates),
        sites=_sites(scenario.sites),
        init=_sites(scenario.init_file),
        roads=roads,
    )


def _sites(source: Any, existing: bool = False) -> Sites | None:
    if source is None:
        return None
    sites = Sites.at(_positions(Path(source)))
    return replace(sites, existing=np.full(len(sites), existing))


def _positions(path: Path) -> Any:
    if path.suffix == ".geojson":
        features = msgspec.json.decode(path.read_bytes())["features"]
        return np.array([feature["geometry"]["coordinates"][:2] for feature in features])
    table = pyarrow.csv.read_csv(path)
    named = {name.lower(): name for name in table.column_names}
    axes = ("lon", "lng", "longitude"), ("lat", "latitude")
    columns = [next(named[name] for name in axis if name in named) for axis in axes]
    return np.column_stack([table[name].to_numpy().astype(float) for name in columns])
