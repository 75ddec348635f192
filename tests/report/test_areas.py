import numpy as np
import pytest
import shapely

from siting.report.map.areas import service_areas
from tests.builders import haversine_m
from tests.report.plans import measured, scatter


def holders(result):
    """For each accident, which areas hold it."""
    points = shapely.points(result.accidents.lonlat)
    shapes = [area or shapely.Polygon() for area in service_areas(result)]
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
@pytest.mark.parametrize("units", [1, 2, 40])
def test_each_accident_lies_in_the_area_of_its_nearest_site_alone(middle, spread_deg, units):
    accidents, sites = scatter(600, middle, spread_deg), scatter(units, middle, spread_deg, seed=1)
    metres = haversine_m(sites, accidents)
    nearest = metres == metres.min(axis=1, keepdims=True)
    clear = (metres < metres.min(axis=1, keepdims=True) + 50).sum(axis=1) == 1
    assert (holders(measured(accidents, sites)) == nearest)[clear].all()


def test_a_projected_plan_is_divided_on_its_own_plane():
    result = measured(scatter(4000), scatter(6, seed=1), distance="projected")
    assert (holders(result) == np.eye(6, dtype=bool)[result.service.site]).all()


@pytest.mark.parametrize("distance", ["haversine", "projected"])
@pytest.mark.parametrize("layout", ["grid", "line", "huddle", "far off"])
def test_awkward_sites_share_the_ground_without_gap_or_overlap(layout, distance):
    steps = np.linspace(-0.1, 0.1, 6)
    sites = {
        "grid": [(-2.2 + across, 53.5 + up) for across in steps for up in steps],
        "line": [(-2.2, 53.5 + up) for up in np.linspace(-0.1, 0.1, 30)],
        "huddle": [*scatter(20, spread_deg=1e-5), *scatter(5)],
        "far off": [*scatter(20, (1, 52)), *scatter(2)],
    }[layout]
    result = measured(scatter(500, seed=3), np.array(sites), distance=distance)
    held, metres = holders(result), haversine_m(result.sites.lonlat, result.accidents.lonlat)
    assert (held.sum(axis=1) == 1).all()
    assert (held.argmax(axis=1) != result.service.site).sum() <= 2  # edges stray by some metres
    assert (metres[held] < metres.min(axis=1) + 50).all()


@pytest.mark.parametrize("served", [(-1, 0), (0, 2)], ids=["by none", "on a grid"])
def test_accidents_on_a_grid_or_all_unserved_have_their_areas(served):
    accidents = np.mgrid[:12, :12].reshape(2, -1).T / 1000
    served_by = np.random.default_rng(0).integers(*served, len(accidents))
    result = measured(accidents, accidents[:2], served_by=served_by)
    assert (holders(result) == (served_by[:, None] == np.arange(2))).all()


@pytest.mark.parametrize("units", [1, 2, 3])
def test_an_area_by_table_may_hold_most_of_the_earth(units):
    accidents = scatter(200, (0, 0), 300)
    served_by = haversine_m(accidents[:units], accidents).argmin(axis=1)
    result = measured(accidents, accidents[:units], served_by=served_by)
    assert (holders(result) == (served_by[:, None] == np.arange(units))).all()


def test_the_second_of_two_sites_in_one_place_has_no_area():
    first, second = service_areas(measured([(1, 1)], [(1, 1), (1, 1)]))
    assert first.contains(shapely.Point(1, 1))
    assert second is None


@pytest.mark.parametrize("middle", [(-2, 53), (180, 0)])
def test_without_straight_lines_an_area_holds_what_its_site_really_serves(middle):
    served_by = np.random.default_rng(0).integers(-1, 3, 200)
    result = measured(scatter(200, middle), scatter(4, middle, seed=1), served_by=served_by)
    assert (holders(result) == (served_by[:, None] == np.arange(4))).all()
    assert service_areas(result)[3] is None
