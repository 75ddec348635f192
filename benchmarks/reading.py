"""Reading accident files, against the plain pandas or geopandas way to a GeoDataFrame.

Each reading is timed in a process of its own, after its imports. Ours includes the checks on every
row and the file's digest. Cases: the names in FORMATS, and ten-million; a number sets the rows.
"""

import sys

from benchmarks.harness import SCRATCH, fastest, header, row, timed
from benchmarks.writing import drafted, write_points

TABLES = ("csv", "csv.gz", "csv.zip", "xlsx")
FORMATS = (*TABLES, "geojson", "gpkg", "shp", "fgb", "kml", "parquet")
MOST_ROWS = {"xlsx": 100_000, "kml": 100_000}  # their writers take minutes over a million


def accidents(count):
    """Seeded accidents over a country, with the columns of a small agency file."""
    import numpy as np
    import pyarrow as pa

    rng = np.random.default_rng(0)
    lon, lat = rng.normal([[-1.5], [53]], 1, (2, count)).round(6)
    columns = {
        "id": pa.array(np.arange(count) + 2019060000000).cast(pa.string()),
        "date": pa.array(np.datetime64("2019-01-01") + rng.integers(0, 1826, count)).cast("string"),
        "severity": pa.array(["Slight", "Serious", "Fatal"]).take(rng.integers(0, 3, count)),
        "casualties": rng.integers(1, 5, count),
        "district": pa.array([f"District {n}" for n in range(50)]).take(rng.integers(0, 50, count)),
    }
    return pa.table(columns | {"longitude": lon, "latitude": lat})


def write(table, path):
    import pyarrow.csv

    if path.suffix == ".csv":
        return pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))
    return write_points(table.to_pandas(), path, "longitude", "latitude", use_arrow=True)


def make(kind, count):
    with drafted(path_of(kind, count)) as draft:
        write(accidents(count), draft)


def path_of(kind, count):
    return SCRATCH / f"reading-{count}.{kind}"


def ours(kind, count):
    from siting.inputs.study import read_study
    from siting.model.scenario import Scenario

    return read_study(Scenario.of(path_of(kind, count), {})).intake.used


def plain(kind, count):
    import geopandas
    import pandas

    path = path_of(kind, count)
    if kind not in TABLES:
        return len((geopandas.read_parquet if kind == "parquet" else geopandas.read_file)(path))
    table = pandas.read_excel(path) if kind == "xlsx" else pandas.read_csv(path)
    points = geopandas.points_from_xy(table.longitude, table.latitude, crs=4326)
    return len(geopandas.GeoDataFrame(table, geometry=points))


def child(job, kind, count):
    if job == "make":
        return make(kind, count)
    read = {"ours": ours, "plain": plain}[job]
    read(kind, 100)  # loads the libraries
    rows, seconds = timed(read, kind, count)
    assert rows == count
    return print(seconds)


def measure(job, kind, count):
    """Seconds and peak GB."""
    command = [sys.executable, "-m", "benchmarks.reading", "--child"]
    for size in (100, count):
        if not path_of(kind, size).exists():
            fastest([*command, "make", kind, size], repeats=1)
    repeats = 2 if kind in ("csv", "parquet") else 1
    runs = [fastest([*command, job, kind, count], repeats=1) for _ in range(repeats)]
    return min((float(done.out), done.peak_gb) for done in runs)


def main(cases):
    SCRATCH.mkdir(exist_ok=True)
    count = next((int(case) for case in cases if case.isdecimal()), 1_000_000)
    cases = [case for case in cases if not case.isdecimal()] or [*FORMATS, "ten-million"]
    header(
        "Format",
        "Rows",
        "siting, s",
        "Plain way, s",
        "Faster (target 2x)",
        "Against a tenth of the rows (target 12x at most)",
    )
    for kind in (case for case in cases if case in FORMATS):
        rows = min(count, MOST_ROWS.get(kind, count))
        wall, peer_wall = (measure(who, kind, rows)[0] for who in ("ours", "plain"))
        tenth = measure("ours", kind, rows // 10)[0]
        times = f"{wall:.2f}", f"{peer_wall:.2f}"
        row(kind, f"{rows:,}", *times, f"{peer_wall / wall:.1f}x", f"{wall / tenth:.1f}x")
    if "ten-million" in cases:
        tenth = measure("ours", "csv", count)[0]
        wall, peak_gb = measure("ours", "csv", 10 * count)
        header("CSV rows", "Seconds", "Against a tenth (target 12x at most)", "Peak GB (target 2)")
        row(f"{10 * count:,}", f"{wall:.2f}", f"{wall / tenth:.1f}x", f"{peak_gb:.2f}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        child(sys.argv[2], sys.argv[3], int(sys.argv[4]))
    else:
        main(sys.argv[1:])
