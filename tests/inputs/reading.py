"""What the tests of reading share."""

import json

import pytest

from siting.inputs.study import read_study
from siting.model.errors import InputError
from siting.model.scenario import Scenario

POINTS = [[-2.25, 53.48], [-2.31, 53.41], [-2.12, 53.55]]
CLEAN = "id,name,lon,lat\na,Süd,-2.25,53.48\nb,Two,-2.31,53.41\nc,Three,-2.12,53.55\n"
TOWN = [[round(-2.3 + 0.02 * (n % 6), 2), round(53.4 + 0.02 * (n // 6), 2)] for n in range(30)]


def read(accidents, **options):
    return read_study(Scenario.of(accidents, options))


def refusal(accidents, **options):
    with pytest.raises(InputError) as caught:
        read(accidents, **options)
    return str(caught.value)


def write(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def table(path, points=None, **columns):
    """A CSV of these points, or of as many in one town as the columns are long."""
    points = points or TOWN[: len(next(iter(columns.values())))]
    rows = zip(*columns.values(), *zip(*points, strict=True), strict=True)
    lines = [",".join(f'"{cell}"' for cell in row) for row in ([*columns, "lon", "lat"], *rows)]
    return write(path, "\n".join(lines) + "\n")


def collection(geometries, properties=None, **members):
    features = [
        {"type": "Feature", "geometry": geometry, "properties": own}
        for geometry, own in zip(geometries, properties or [{}] * len(geometries), strict=True)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features, **members})


def point(coordinates):
    return {"type": "Point", "coordinates": coordinates}


def skipped(study):
    return {group.reason: group.lines.tolist() for group in study.intake.skipped}
