import numpy as np
import pytest

from siting.inputs.positions.earth import towns_near
from siting.model.sphere import compass
from tests.inputs.reading import CLEAN, read, write


def test_a_study_lists_the_towns_around_it_largest_first(tmp_path):
    names = read(write(tmp_path / "a.csv", CLEAN)).towns.names
    assert names.index("Manchester") < names.index("Bolton")
    assert "London" not in names


def test_towns_across_the_180th_meridian():
    towns = towns_near((177, -19, -179, -16))
    assert "Suva" in towns.names
    assert (abs(towns.lonlat[:, 0]) > 176).all()


@pytest.mark.parametrize(
    ("end", "way"), [((179.5, 61), "north"), ((-179.5, 60), "east"), ((177.5, 59), "south-west")]
)
def test_compass(end, way):
    assert compass(np.array([179.5, 60]), np.array(end)) == way
