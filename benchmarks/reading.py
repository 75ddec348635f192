"""Reading accident files, against the plain pandas or geopandas way to a GeoDataFrame.

Each reading is timed in a process of its own, after its imports. Ours includes the checks on every
row and the file's digest. Cases: csv geojson gpkg parquet ten-million; a number sets the rows.
"""

import sys
import time

from benchmarks.harness import SCRATCH, fastest, header, row

FORMATS = ("csv", "geojson", "gpkg", "parquet")


def make(kind, count):
    """Seeded accidents over a country, with the columns of a small agency file."""
    import geopandas
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    rng = np.random.default_rng(0)
    lon, lat = rng.normal([[-1.5], [53]], 1, (2, count)).round(6)
    columns = {
        "id": pa.array(np.arange(count) + 2019060000000).cast(pa.string()),
        "date": pa.array(np.datetime64("2019-01-01") + rng.integers(0, 1826, count)).cast("string"),
        "severity": pa.array(["Slight", "Serious", "Fatal"]).take(rng.integers(0, 3, count)),
        "casualties": rng.integers(1, 5, count),
        "district": pa.array([f"District {n}" for n in range(50)]).take(rng.integers(0, 50, count)),
    }
    draft = path_of(kind, count).with_stem("draft")
    draft.unlink(missing_ok=True)
    if kind == "csv":
        plain = pyarrow.csv.WriteOptions(quoting_style="none")
        pyarrow.csv.write_csv(pa.table(columns | {"longitude": lon, "latitude": lat}), draft, plain)
    elif kind == "geojson":
        feature = (
            '{"type":"Feature","properties":{"id":"%s","date":"%s","severity":"%s","casualties":%d,'
            '"district":"%s"},"geometry":{"type":"Point","coordinates":[%r,%r]}}'
        )
        cells = zip(*(part.tolist() for part in (*columns.values(), lon, lat)), strict=True)
        features = ",\n".join(feature % values for values in cells)
        draft.write_text(f'{{"type":"FeatureCollection","features":[\n{features}]}}')
    else:
        points = geopandas.points_from_xy(lon, lat, crs=4326)
        frame = geopandas.GeoDataFrame(pa.table(columns).to_pandas(), geometry=points)
        frame.to_parquet(draft) if kind == "parquet" else frame.to_file(draft, use_arrow=True)
    draft.rename(path_of(kind, count))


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
    if kind == "csv":
        table = pandas.read_csv(path)
        points = geopandas.points_from_xy(table.longitude, table.latitude, crs=4326)
        return len(geopandas.GeoDataFrame(table, geometry=points))
    return len((geopandas.read_parquet if kind == "parquet" else geopandas.read_file)(path))


def child(job, kind, count):
    if job == "make":
        return make(kind, count)
    read = {"ours": ours, "plain": plain}[job]
    read(kind, 100)  # loads the libraries
    wall, cpu = time.perf_counter(), time.process_time()
    assert read(kind, count) == count
    return print(time.perf_counter() - wall, time.process_time() - cpu)


def measure(job, kind, count):
    """Wall seconds, CPU seconds and peak GB."""
    command = [sys.executable, "-m", "benchmarks.reading", "--child"]
    for size in (100, count):
        if not path_of(kind, size).exists():
            fastest([*command, "make", kind, size], repeats=1)
    repeats = 2 if kind in ("csv", "parquet") else 1
    runs = [fastest([*command, job, kind, count], repeats=1) for _ in range(repeats)]
    return min((*map(float, done.out.split()), done.peak_gb) for done in runs)


def main(cases):
    SCRATCH.mkdir(exist_ok=True)
    count = next((int(case) for case in cases if case.isdecimal()), 1_000_000)
    cases = [case for case in cases if not case.isdecimal()] or [*FORMATS, "ten-million"]
    header(
        f"{count:,} rows",
        "siting, s (CPU)",
        "Plain way, s (CPU)",
        "Faster (target 2x)",
        "Against a tenth of the rows (target 12x at most)",
    )
    for kind in (case for case in cases if case in FORMATS):
        wall, cpu, _ = measure("ours", kind, count)
        peer_wall, peer_cpu, _ = measure("plain", kind, count)
        tenth = measure("ours", kind, count // 10)[0]
        times = f"{wall:.2f} ({cpu:.2f})", f"{peer_wall:.2f} ({peer_cpu:.2f})"
        row(kind, *times, f"{peer_wall / wall:.1f}x", f"{wall / tenth:.1f}x")
    if "ten-million" in cases:
        tenth = measure("ours", "csv", count)[0]
        wall, cpu, peak_gb = measure("ours", "csv", 10 * count)
        header("CSV rows", "s (CPU)", "Against a tenth (target 12x at most)", "Peak GB (target 2)")
        row(f"{10 * count:,}", f"{wall:.2f} ({cpu:.2f})", f"{wall / tenth:.1f}x", f"{peak_gb:.2f}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        child(sys.argv[2], sys.argv[3], int(sys.argv[4]))
    else:
        main(sys.argv[1:])
