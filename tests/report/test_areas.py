import numpy as np
import pytest
import shapely
from shapely.geometry import shape

from siting.report.map.areas import service_areas
from tests.builders import haversine_m
from tests.report.plans import measured, scatter


def holders(result):
    """For each accident, which areas hold it."""
    points = shapely.points(result.accidents.lonlat)
    shapes = [shape(area) if area else shapely.Polygon() for area in service_areas(result)]
    assert all(area.is_valid for area in shapes)
    assert all(np.abs(shapely.get_coordinates(a)).max(initial=0) <= 180 for a in shapes)
    return np.column_stack([shapely.intersects(area, points) for area in shapes])


@pytest.mark.parametrize(
    ("middle", "spread_deg"),
    [
        ((-2, 53), 0.2),
        ((180, -17), 2),
        ((30, 89.5), 2),
        ((0, -90), 5),
        ((-100, 45), 20),
        ((0, 0), 300),
    ],
    ids=["city", "date line", "north pole", "south pole", "continent", "whole Earth"],
)
@pytest.mark.parametrize("units", [1, 2, 9])
def test_each_accident_lies_in_the_area_of_its_nearest_site_alone(middle, spread_deg, units):
    accidents, sites = scatter(600, middle, spread_deg), scatter(units, middle, spread_deg, seed=1)
    metres = haversine_m(sites, accidents)
    nearest = metres == metres.min(axis=1, keepdims=True)
    clear = (metres < metres.min(axis=1, keepdims=True) + 50).sum(axis=1) == 1
    assert (holders(measured(accidents, sites)) == nearest)[clear].all()


def test_a_projected_plan_is_divided_on_its_own_plane():
    result = measured(scatter(4000), scatter(6, seed=1), distance="projected")
    assert (holders(result) == np.eye(6, dtype=bool)[result.service.site]).all()


def test_the_second_of_two_sites_in_one_place_has_no_area():
    first, second = service_areas(measured([(1, 1)], [(1, 1), (1, 1)]))
    assert shape(first).contains(shapely.Point(1, 1))
    assert second is None


@pytest.mark.parametrize("middle", [(-2, 53), (180, 0)])
def test_without_straight_lines_an_area_holds_what_its_site_really_serves(middle):
    served_by = np.random.default_rng(0).integers(-1, 3, 200)
    result = measured(scatter(200, middle), scatter(4, middle, seed=1), served_by=served_by)
    assert (holders(result) == (served_by[:, None] == np.arange(4))).all()
    assert service_areas(result)[3] is None
