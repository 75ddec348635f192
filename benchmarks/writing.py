"""Write generated inputs."""

import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def drafted(path):
    """A place to write `path`, which arrives whole, and after any files that go with it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as draft:
        yield Path(draft, path.name)
        for part in sorted(Path(draft).iterdir(), key=lambda part: part.name == path.name):
            shutil.move(part, path.parent / part.name)


def write_points(table, path, lon, lat, **gdal_options):
    """In the format of the extension. `lon` and `lat` name the DataFrame's coordinates."""
    import geopandas

    if ".csv" in path.suffixes:
        return table.to_csv(path, index=False)
    if path.suffix == ".xlsx":
        return table.to_excel(path, index=False)
    points = geopandas.points_from_xy(table[lon], table[lat], crs=4326)
    frame = geopandas.GeoDataFrame(table.drop(columns=[lon, lat]), geometry=points)
    if path.suffix == ".parquet":
        return frame.to_parquet(path)
    driver = {".kml": "KML", ".geojsonl": "GeoJSONSeq"}.get(path.suffix)
    return frame.to_file(path, driver=driver, **gdal_options)
