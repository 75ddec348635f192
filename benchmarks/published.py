"""Benchmark instances as our input files, and scoring that shares no code with siting.

for record in records("center", "u1060"):
    case = instance(record.file)
    outcome = solve(case, record.problem, record.units, record.radius)
    print(outcome.score, record.value, outcome.optimality, outcome.run.seconds)
"""

import csv
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from benchmarks.harness import DATA, SCRATCH, SITING, Run, run

PUBLISHED = DATA / "published"
OUR_EARTH_M = 6_371_008.8
MCLP_EARTH_M = 6_378_100
MADE_UP_CENTRE = (32.0, 0.0)  # on the equator, where a small square of degrees is flat to 2e-6
MADE_UP_SPAN = 0.2


@dataclass(frozen=True)
class Record:
    """A row of values.csv."""

    problem: str
    file: str
    units: int | None
    radius: float | None
    value: float
    status: str
    distance: str
    seconds: float | None

    @property
    def name(self):
        return "san-francisco" if "san-francisco" in self.file else Path(self.file).stem


@dataclass(frozen=True, eq=False)
class Instance:
    name: str
    arguments: list  # what follows `siting plan`
    weight: np.ndarray
    # The (accidents, sites) distances for some accidents and rows of sites.csv.
    distances: Callable[[slice, pd.DataFrame], np.ndarray]
    candidates: pd.DataFrame | None  # id, lon, lat
    metres_per_unit: float = 1.0  # what siting measures for one unit of the instance's distance
    rounding: dict | None = None  # by problem

    def table(self):
        """Every distance, as (accidents, candidates)."""
        return self.distances(slice(None), self.candidates)

    def travel(self, sites):
        """Each accident's distance from the nearest of these sites."""
        blocks = (slice(at, at + 20_000) for at in range(0, len(self.weight), 20_000))
        return np.concatenate([self.distances(rows, sites).min(axis=1) for rows in blocks])

    def score(self, problem, sites, radius=None):
        """The objective of these sites, as values.csv defines it."""
        travel = (self.rounding or {}).get(problem, np.asarray)(self.travel(sites))
        if problem == "median":
            return float(self.weight @ travel)
        if problem == "center":
            return float(travel.max())
        if problem == "maxcover":
            return float(self.weight[travel <= radius].sum())
        return len(sites) if travel.max() <= radius else np.inf

    def question(self, problem, units=None, radius=None):
        options = ["--method", problem if problem in ("median", "center") else "cover"]
        if units is not None:
            options += ["--units", units]
        if radius is not None:
            options += ["--radius", f"{radius * self.metres_per_unit:.6f}m"]
        return options


@dataclass(frozen=True, eq=False)
class Outcome:
    run: Run
    optimality: dict  # as plan.json states it
    sites: pd.DataFrame
    score: float


def solve(case, problem, units=None, radius=None, more=(), **caps):
    """Run siting as a whole process, and score the sites that it wrote."""
    folder = SCRATCH / "plans" / f"{case.name}-{problem}"
    question = case.question(problem, units, radius)
    ran = run(
        [*SITING, "plan", *case.arguments, *question, *more, "--quiet", "--out", folder], **caps
    )
    if ran.code:
        raise RuntimeError(f"{case.name} {question} exited with {ran.code}:\n{ran.err}")
    sites = written_sites(folder)
    if units is not None and len(sites) > units:
        raise RuntimeError(f"{case.name} {question} opened {len(sites)} units")
    optimality = json.loads((folder / "plan.json").read_text("utf-8"))["optimality"]
    return Outcome(ran, optimality, sites, case.score(problem, sites, radius))


def written_sites(folder):
    features = json.loads((Path(folder) / "sites.geojson").read_text("utf-8"))["features"]
    rows = [(str(f["properties"]["id"]), *f["geometry"]["coordinates"]) for f in features]
    return pd.DataFrame(rows, columns=["id", "lon", "lat"])


def records(problem=None, containing=""):
    """The published values for a problem, of the files whose path contains some text."""
    with (PUBLISHED / "values.csv").open(encoding="utf-8", newline="") as file:
        return [
            Record(
                row["problem"],
                row["file"],
                int(row["k"]) if row["k"] else None,
                float(row["radius"]) if row["radius"] else None,
                float(row["value"]),
                row["status"],
                row["distance"],
                float(row["record_seconds"]) if row["record_seconds"] else None,
            )
            for row in csv.DictReader(file)
            if problem in (None, row["problem"]) and containing in row["file"]
        ]


@cache
def instance(file):
    """The instance that values.csv names in its `file` column."""
    readers = {"orlib": _pmed, "tsplib": _tsplib, "mclp": _mclp, "san-francisco": _san_francisco}
    return readers[file.split("/")[0]](PUBLISHED / file)


@cache
def manchester(candidates=True):
    """The 3,346 serious crashes, with every 11th as a candidate or with sites anywhere."""
    path = DATA / "crashes" / "manchester" / "accidents.geojson"
    features = json.loads(path.read_text("utf-8"))["features"]
    lonlat = np.array([feature["geometry"]["coordinates"] for feature in features])
    case = _on_sphere("manchester", path, lonlat)
    return _with_candidates(case, _points(lonlat)[::11]) if candidates else case


@cache
def great_britain():
    """140,029 crashes, with sites anywhere."""
    path = DATA / "crashes" / "great-britain.csv"
    return _on_sphere("great-britain", path, pd.read_csv(path).dropna().to_numpy())


@cache
def million():
    """1,000,000 accidents scattered about Great Britain's crashes, and 10,000 candidates."""
    random = np.random.default_rng(0)
    crashes = pd.read_csv(DATA / "crashes" / "great-britain.csv").dropna().to_numpy()
    lonlat = (random.choice(crashes, 10**6) + random.normal(0, 0.01, (10**6, 2))).round(6)
    path = SCRATCH / "million" / "accidents.csv"
    if not path.exists():
        _write("million", "accidents", _points(lonlat))
    return _with_candidates(_on_sphere("million", path, lonlat), _points(lonlat[:10_000]))


def haversine(accidents, sites, earth_m=OUR_EARTH_M):
    lon1, lat1 = np.radians(accidents).T[:, :, None]
    lon2, lat2 = np.radians(sites).T[:, None, :]
    across = np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
    return 2 * earth_m * np.arcsin(np.sqrt(np.sin((lat2 - lat1) / 2) ** 2 + across))


def _pmed(path):
    (count, _, _), *edges = np.loadtxt(path, dtype=int)
    graph = np.zeros((count, count))
    for one, other, cost in edges:  # the last listed cost of an edge wins
        graph[one - 1, other - 1] = graph[other - 1, one - 1] = cost
    table = shortest_path(graph).astype(int)
    points = _points(_made_up(np.random.default_rng(0).random((count, 2))))
    accident, site = np.indices(table.shape).reshape(2, -1) + 1
    matrix = pd.DataFrame({"site": site, "accident": accident, "metres": table.ravel()})
    file = _write(path.stem, "points", points)
    arguments = [file, "--candidates", file, "--matrix", _write(path.stem, "matrix", matrix)]
    return Instance(
        path.stem, arguments, np.ones(count), lambda rows, at: table[rows, _numbers(at)], points
    )


def _tsplib(path):
    lines = path.read_text("ascii").split("NODE_COORD_SECTION")[1].replace("EOF", "")
    xy = np.array(lines.split(), float).reshape(-1, 3)[:, 1:]
    points = _points(_made_up(xy))
    file = _write(path.stem, "points", points)
    return Instance(
        path.stem,
        [file, "--candidates", file],
        np.ones(len(xy)),
        lambda rows, at: cdist(xy[rows], xy[_numbers(at)]),
        points,
        np.radians(MADE_UP_SPAN) * OUR_EARTH_M / np.ptp(xy, axis=0).max(),
        {"median": np.floor, "center": lambda travel: travel.round(2)},
    )


def _mclp(path):
    body = path.read_text("ascii").split("NODE_COORD_SECTION")[1].replace("EOF", "")
    positions, weight = (np.array(part.split(), float) for part in body.split("DEMAND_SECTION"))
    lonlat = positions.reshape(-1, 2)[:, ::-1]
    points = _points(lonlat)
    file = _write(path.stem, "points", points.assign(demand=weight))
    return Instance(
        path.stem,
        [file, "--weight", "demand", "--candidates", file],
        weight,
        lambda rows, at: haversine(lonlat[rows], lonlat[_numbers(at)], MCLP_EARTH_M),
        points,
        OUR_EARTH_M / MCLP_EARTH_M,
    )


def _san_francisco(path):
    names = {"NAME": "id", "long": "lon", "POP2000": "people", "distance": "metres"}
    names |= {"name": "site", "DestinationName": "accident"}
    tracts, stores, matrix = (
        pd.read_csv(path.with_stem(stem), dtype=str).rename(columns=names)
        for stem in ("demand", "candidates", "matrix")
    )
    table = matrix.pivot(index="accident", columns="site", values="metres").loc[tracts["id"]]
    name, stores = "san-francisco", stores[["id", "lon", "lat"]]
    arguments = [
        _write(name, "tracts", tracts[["id", "lon", "lat", "people"]]),
        *("--weight", "people", "--candidates", _write(name, "stores", stores)),
        *("--matrix", _write(name, "matrix", matrix[["site", "accident", "metres"]])),
    ]
    return Instance(
        name,
        arguments,
        tracts["people"].to_numpy(float),
        lambda rows, at: table[at["id"]].to_numpy(float)[rows],
        stores,
    )


def _on_sphere(name, path, lonlat):
    def distances(rows, sites):
        return haversine(lonlat[rows], sites[["lon", "lat"]].to_numpy())

    return Instance(name, [path], np.ones(len(lonlat)), distances, None)


def _with_candidates(case, candidates):
    arguments = [*case.arguments, "--candidates", _write(case.name, "candidates", candidates)]
    return replace(case, arguments=arguments, candidates=candidates)


def _made_up(xy):
    middle = (xy.min(axis=0) + xy.max(axis=0)) / 2
    return ((xy - middle) * (MADE_UP_SPAN / np.ptp(xy, axis=0).max()) + MADE_UP_CENTRE).round(7)


def _points(lonlat):
    ids = np.arange(1, len(lonlat) + 1).astype(str)
    return pd.DataFrame({"id": ids, "lon": lonlat[:, 0], "lat": lonlat[:, 1]})


def _numbers(sites):
    return sites["id"].astype(int).to_numpy() - 1


def _write(name, stem, frame):
    path = SCRATCH / name / f"{stem}.csv"
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(path.with_suffix(".part"), index=False)
    return path.with_suffix(".part").replace(path)
