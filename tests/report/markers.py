"""Inputs with marker text and positions all through them, and the search of a page for those."""

import json
import re
from base64 import b64decode
from html import unescape
from itertools import pairwise, product

import numpy as np
import pandas as pd
import pyproj
from scipy.spatial import KDTree

from siting.model.calibration import Calibration
from siting.model.errors import InputError
from siting.model.scenario import Scenario
from siting.planning.methods import method_for
from tests.builders import haversine_m, lognormal_curve

COUNT = 90
LONE = (-71.2043, 43.7107)  # row 0, some 25 km from the rest
LONE_DAY = "2019-01-17"
# Four decimals and a trace, so that a position is found whether or not it was rounded.
_TOWN = np.random.default_rng(0).normal([-71.4, 43.5], 0.015, (COUNT + 30, 2)).round(3) + 0.0007
POSITIONS = np.vstack([LONE, _TOWN[1:]]) + 8e-6
ACCIDENTS, SITES = "secret-accidents.csv", "secret-sites.csv"
EARLIER_PLAN, LATER = "secret-plan.csv", "secret-later.csv"
FLAT = pyproj.CRS("EPSG:32619").to_wkt().replace("WGS 84 / UTM zone 19N", "secret projection")

_COVER = {"radius": "3km", "units": 3}
_EXISTING = {"existing": EARLIER_PLAN}
_ROADS = {"roads": "secret-roads.geojson", "units": 2}
_PRICED = {"candidates": SITES, "site_cost": "secret_cost", "budget": 7, "radius": "3km"}
_DATED = {"date": "secret_date"}
_FLEET = {"job": "30min", "sites": SITES, "speed": "30mph", "radius": "4min"} | _DATED
_NAMED_AXES = {"lon": "secret_x", "lat": "secret_y", "crs": FLAT, "distance": "projected"}
_EACH = {"each": True, "by": "secret_group", "radius": "1km", "cover": "99%", "units": 2}

# For each option, sets of options that put it to work, with a marker wherever it takes one.
CASES = {
    "units": [{"units": 4}],
    "radius": [{"radius": "2km"}, {"radius": "500m", "candidates": SITES}],
    "cover": [{"radius": "2km", "cover": "90%"}],
    "method": [{"method": name, "units": 3} for name in ("em", "single", "median", "center")],
    "choose_k": [{"choose_k": "silhouette", "max_units": 4}],
    "max_units": [{"max_units": 4}],
    "cut": [{"method": "complete", "cut": "5km"}],
    "sites": [{"sites": EARLIER_PLAN}, {"sites": SITES, "radius": "1km", "cover": "100%"}],
    "existing": [_EXISTING | {"units": 1}, _EXISTING | {"units": 0}],
    "candidates": [{"candidates": file, "units": 4} for file in (ACCIDENTS, SITES, LATER)],
    "sites_only": [{"sites": SITES, "sites_only": "id!=secret-7"}],
    "existing_only": [_EXISTING | {"existing_only": "id!=secret-7", "units": 1}],
    "candidates_only": [{"candidates": SITES, "candidates_only": "id!=secret-7", "units": 2}],
    "distance": [{"distance": "projected"}],
    "speed": [{"speed": "30mph", "radius": "4min"}],
    "delay": [{"speed": "30mph", "radius": "4min", "delay": "1min"}],
    "calibration": [
        _ROADS | {"calibration": "none"},
        {"calibration": "secret-fit.json", "radius": "4min", "sites": SITES},
        {"calibration": "secret-fit.json", "radius": "3min", "candidates": SITES},
    ],
    "roads": [_ROADS],
    "road_speeds": [_ROADS | {"road_speeds": "residential=25km/h"}],
    "speed_column": [_ROADS | {"speed_column": "secret_speed:mph"}],
    "direction": [_ROADS | {"direction": "to-site"}],
    "max_off_road": [_ROADS | {"max_off_road": "2km"}],
    "matrix": [{"matrix": "secret-matrix.csv", "candidates": SITES, "units": 2}],
    "capacity": [{"capacity": "secret_beds", "sites": SITES}, {"capacity": 40, "sites": SITES}],
    "load": [{"capacity": 90, "load": "secret_hurt", "sites": EARLIER_PLAN}],
    "backup": [_COVER | {"backup": 2, "candidates": SITES}],
    "busy": [_COVER | {"busy": "30%", "candidates": SITES}],
    "move": [_EXISTING | {"move": 2, "candidates": SITES}],
    "close": [_EXISTING | {"close": 2}],
    "budget": [_PRICED],
    "site_cost": [_PRICED],
    "each": [_EACH | {"candidates": SITES}],
    "also": [
        _COVER | {"candidates": SITES, "also": ["9% within 9km", "100% within 1km for id=secret-0"]}
    ],
    "stages": [{"stages": "1,3", "radius": "3km", "candidates": SITES, "site_cost": "secret_cost"}],
    "job": [_FLEET | {"job": "secret_hurt:min"}, _FLEET | _DATED | {"time": "secret_hurt"}],
    "vehicles": [_FLEET | {"vehicles": "secret_cost"}],
    "calls_per_day": [_FLEET | {"calls_per_day": 20}],
    "weight": [{"weight": "secret_hurt"}, {"weight": "secret_kind:secret-a=3,secret-b=1"}],
    "id": [{"id": "id,address"}],
    "only": [
        {"only": ["id!=secret-3", "address!=4 Secret Street"]},
        {"only": "secret_kind=secret-a", "candidates": ACCIDENTS, "units": 5},
    ],
    "since": [_DATED | {"since": LONE_DAY}],
    "until": [_DATED | {"until": "2021-06-30"}],
    "date": [_DATED | {"since": "2019"}],
    "date_order": [_DATED | {"since": "2019", "date_order": "day-first"}],
    "time": [_DATED | {"time": "secret_hurt"}],
    "hours": [_DATED | {"time": "secret_hurt", "hours": "0-24"}],
    "days": [_DATED | {"days": "Mon-Sat"}],
    "hidden_rows": [{"hidden_rows": "skip"}],
    "within": [{"within": "secret-areas.geojson"}, {"within": "-72,43,{},{}".format(*LONE)}],
    "lon": [_NAMED_AXES],
    "lat": [_NAMED_AXES],
    "layer": [{"accidents": "secret-book.xlsx", "layer": "secret sheet"}],
    "crs": [_NAMED_AXES],
    "encoding": [{"encoding": "utf-8"}],
    "keep_outliers": [{"keep_outliers": True}],
    "keep_at": [{"keep_at": "{:.6f},{:.6f}".format(*POSITIONS[0])}],
    "drop_at": [{"drop_at": "{:.6f},{:.6f}".format(*POSITIONS[5])}],
    "seed": [{"seed": 5}],
    "starts": [{"starts": 2}],
    "max_iter": [{"max_iter": 2}],
    "init": [{"init": EARLIER_PLAN}, {"init": "random"}],
    "time_limit": [_COVER | {"time_limit": 0.2}],
    "by": [{"by": by} for by in ("secret_group", "address", "secret-areas.geojson")],
    "holdout": [{"holdout": LATER}, _DATED | {"holdout": "2021", "candidates": ACCIDENTS}],
    "explain": [{"explain": True, "max_units": 4}],
    "future": [_COVER | {"future": True}],
    "stability": [_COVER | {"stability": True, "candidates": ACCIDENTS}],
    "public": [{"public": True}],
    "public_names": [{"public_names": True, "units": 3, "existing": "secret-stations.csv"}],
    "tiles": [{"tiles": "none"}],
    "noun": [{"noun": "ward"}],
    "title": [{"title": "Where to build"}],
    "name": [{"name": "For the board"}],
}


def option_sets(seed):
    """Every case in some set, among as many others, drawn at random, as go with it."""
    random = np.random.default_rng(seed)
    cases = [case for own in CASES.values() for case in own]
    waiting, sets = [cases[at] for at in random.permutation(len(cases))], []
    while waiting:
        options = waiting[0]
        for case in waiting[1:] + [cases[at] for at in random.integers(len(cases), size=4)]:
            agree = all(options.get(name, value) == value for name, value in case.items())
            if agree and len(options) < 12 and _go_together(options | case):
                options = options | case
        sets.append(options)
        waiting = [case for case in waiting if not case.items() <= options.items()]
    return sets


def _go_together(options):
    def has(*names):
        return any(name in options for name in names)

    vouched_for = has("public_names") and has("candidates", "sites")
    other_ids = has("matrix") and has("id", "holdout", "existing")
    other_columns = has("accidents", "lon") and options.get("holdout") == LATER
    two_counts = options.get("init") == EARLIER_PLAN and has("units")
    try:
        method_for(Scenario.of([], _keywords(options)))
    except InputError:
        return False
    return not (vouched_for or other_ids or other_columns or two_counts)


def _keywords(options):
    return {name: value for name, value in options.items() if name != "accidents"} | {
        "public": True
    }


def arguments(options):
    return options.get("accidents", ACCIDENTS), _keywords(options)


def write_inputs(folder):
    rows = np.arange(len(POSITIONS))
    x, y = pyproj.Transformer.from_crs(4326, 32619, always_xy=True).transform(*POSITIONS.T)
    every = pd.DataFrame(
        {
            "id": [f"secret-{row}" for row in rows],
            "address": [f"{row} Secret Street" for row in rows],
            "lon": POSITIONS[:, 0],
            "lat": POSITIONS[:, 1],
            "secret_x": x,
            "secret_y": y,
            "secret_date": [
                LONE_DAY,
                *(f"{2019 + row % 3}-0{2 + row % 8}-2{row % 7}" for row in rows[1:]),
            ],
            "secret_kind": np.where(rows % 2, "secret-a", "secret-b"),
            "secret_group": [f"secret-{row}" if row < 4 else f"Ward {row % 3}" for row in rows],
            "secret_hurt": 1 + rows % 2,
            "secret_beds": 20,
            "secret_cost": 2 + rows % 3,
        }
    )
    unplaced = every[-1:].assign(id="secret-x", lon=None, lat=None, secret_x=None, secret_y=None)
    accidents = pd.concat([every[:COUNT], unplaced])
    accidents.to_csv(folder / ACCIDENTS, index=False)
    accidents.to_excel(folder / "secret-book.xlsx", sheet_name="secret sheet", index=False)
    every[COUNT:-1].to_csv(folder / LATER, index=False)
    sites = every[:12].round(4)
    sites.to_csv(folder / SITES, index=False)
    earlier = every.iloc[[0, 7, 20, COUNT + 1]].rename(columns={"address": "name"})
    earlier.to_csv(folder / EARLIER_PLAN, index=False)
    stations = earlier[["lon", "lat"]].assign(name=[f"Station {letter}" for letter in "ABCD"])
    stations.to_csv(folder / "secret-stations.csv", index=False)
    metres = haversine_m(POSITIONS[:12], POSITIONS[:COUNT])
    pairs = [
        (sites.id[s], every.id[a], metres[a, s]) for a, s in product(range(1, COUNT), range(12))
    ]
    table = pd.DataFrame(pairs, columns=["site", "accident", "metres"])
    table.to_csv(folder / "secret-matrix.csv", index=False)

    curve = lognormal_curve([0, 5000], [2, 7], 0.3)
    fit = Calibration("straight", curve, stations=POSITIONS[:3], response="secret_time:s")
    (folder / "secret-fit.json").write_text(fit.to_json())

    about = {"name": "Secret Street", "highway": "residential", "secret_speed": 30}
    roads = [("LineString", list(ends), about) for ends in pairwise(POSITIONS.tolist())]
    _write_features(folder / "secret-roads.geojson", roads)
    boxes = {"Ward 1": (-72, 43, -71, 43.65), "secret farm": (-72, 43.65, -71, 44)}
    areas = [
        ("Polygon", [[[w, s], [e, s], [e, n], [w, n], [w, s]]], {"name": name})
        for name, (w, s, e, n) in boxes.items()
    ]
    _write_features(folder / "secret-areas.geojson", areas)


def _write_features(path, shapes):
    features = [
        {"type": "Feature", "properties": about, "geometry": {"type": kind, "coordinates": at}}
        for kind, at, about in shapes
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def leaks(page):
    """The markers in a page, a notebook's output or plain text."""
    page = unescape(page)  # a notebook holds its map in an attribute
    blocks = [json.loads(block) for block in re.findall(r'json" id="[^"]*">(.*?)</script>', page)]
    prose = re.sub(r"<(script|style).*?</\1>", " ", page, flags=re.DOTALL)
    parts = [part for block in blocks for part in _parts(block)]
    prose = " ".join([prose, *(part for part in parts if isinstance(part, str))])
    # The heading of the groups is the one column name that is meant to be shown.
    found = re.findall(rf"(?i).{{0,30}}(?:secret(?!_group)|{LONE_DAY}).{{0,30}}", prose)
    found += re.findall(r"(?i)secret[- ]\w+", page)
    written = np.array(re.findall(r"\d+\.\d{3,}", prose), float)
    found += [n for n in written.tolist() if np.abs(np.abs(POSITIONS) - n).min() < 1.2e-5]
    pairs = np.vstack([np.empty((0, 2)), *(part for part in parts if not isinstance(part, str))])
    pairs = pairs[np.isfinite(pairs).all(axis=1)]  # NaN stands for a figure that is not shown
    pairs = np.vstack([pairs, pairs[:, ::-1]])
    exact = KDTree(POSITIONS).query(pairs, p=np.inf)[0] < 1.2e-5
    near_the_lone_one = np.abs(pairs - LONE).max(axis=1) < 0.03
    return found + pairs[exact | near_the_lone_one].tolist()


def _parts(value):
    """Every text, and every two numbers that stand together, as arrays of pairs."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict) and "length" in value:
        yield _neighbours(unpacked(value))
    elif isinstance(value, dict | list):
        items = list(value.values()) if isinstance(value, dict) else value
        yield from value if isinstance(value, dict) else ()
        yield _neighbours([item for item in items if isinstance(item, float)])
        arrays = [unpacked(item) for item in items if isinstance(item, dict) and "length" in item]
        yield from (np.column_stack([a, b]) for a, b in pairwise(arrays) if len(a) == len(b))
        for item in items:
            yield from _parts(item)


def _neighbours(numbers):
    return np.column_stack([numbers[:-1], numbers[1:]])


def unpacked(packed):
    if "floats" in packed:
        return np.frombuffer(b64decode(packed["floats"]), "<f8")
    stream = np.unpackbits(np.frombuffer(b64decode(packed["bytes"]), np.uint8), bitorder="little")
    length, bits = packed["length"], packed["bits"]
    digits = stream[: length * bits].reshape(length, bits)
    return (digits @ 2.0 ** np.arange(bits) + packed["least"]) / packed["scale"]
