"""Networks worked out by hand. Streets run at a kilometre a minute, the leg off them at 250 m."""

import numpy as np
import pytest

from siting.model.errors import InputError
from tests.road_builders import accidents_at, cost, sites_at, travel_on, way

LONG = way((0, 0), (4000, 0))
ONE_WAY_PAIR = (
    way((0, 0), (2000, 0), oneway="yes"),
    way((0, 200), (2000, 200), oneway="-1"),
    way((0, 0), (0, 200)),
    way((2000, 0), (2000, 200)),
)


def about(value):
    return pytest.approx(value, rel=1e-4, abs=1e-4)


def test_a_one_way_pair_is_driven_round(tmp_path):
    travel = travel_on(tmp_path, *ONE_WAY_PAIR)
    assert cost(travel, (500, 0), (800, 0)) == about(0.3)
    assert cost(travel, (800, 0), (500, 0)) == about(1.2 + 0.2 + 2 + 0.2 + 0.5)
    assert cost(travel, (800, 0), (800, 0)) == 0


def test_patients_travel_the_other_way(tmp_path):
    travel = travel_on(tmp_path, *ONE_WAY_PAIR, direction="to-site")
    assert cost(travel, (500, 0), (800, 0)) == about(4.1)
    assert cost(travel, (800, 0), (500, 0)) == about(0.3)


def test_a_river_is_crossed_at_its_one_bridge(tmp_path):
    banks = way((0, 0), (3000, 0)), way((0, 300), (3000, 300))
    travel = travel_on(tmp_path, *banks, way((3000, 0), (3000, 300), bridge="yes"))
    assert cost(travel, (0, 0), (0, 300)) == about(6.3)


def test_a_flyover_does_not_join_the_road_below_even_with_a_node_right_above(tmp_path):
    travel = travel_on(
        tmp_path,
        way((-1000, 0), (0, 0), (1000, 0)),
        way((0, -1000), (0, 0, 1), (0, 1000), bridge="yes"),
        way((1000, 0), (1000, 1000), (0, 1000)),
    )
    assert cost(travel, (-1000, 0), (0, -500)) == about(2 + 2 + 1.5)
    assert cost(travel, (0, 0), (500, 0)) == about(0.5)  # the unit is on the ground


@pytest.mark.parametrize(("radius", "expected"), [("5min", 1.4), ("5km", 1000)])
def test_parallel_edges_give_the_faster_or_the_shorter(tmp_path, radius, expected):
    slow, straight = way((0, 0), (1000, 0), maxspeed="10"), way((0, 0), (1000, 0), maxspeed="20")
    detour = way((0, 0), (0, 200), (1000, 200), (1000, 0))
    travel = travel_on(tmp_path, slow, straight, detour, radius=radius)
    assert cost(travel, (0, 0), (1000, 0)) == about(expected)


def test_two_accidents_on_one_long_edge_join_it_where_they_are(tmp_path):
    travel = travel_on(tmp_path, LONG)
    table = travel.table(
        sites_at(travel, (2000, -50)), accidents_at(travel, [(1500, 0), (3000, 100)])
    )
    assert table[:, 0] == about([0.2 + 0.5, 0.2 + 1 + 0.4])


def test_a_loop_is_driven_the_shorter_way_round(tmp_path):
    travel = travel_on(tmp_path, way((0, 0), (1000, 0), (1000, 1000), (0, 1000), (0, 0)))
    assert cost(travel, (200, 0), (0, 300)) == about(0.5)
    assert cost(travel, (200, 0), (1000, 300)) == about(1.1)


def test_an_island_is_reached_only_from_the_island(tmp_path):
    travel = travel_on(tmp_path, LONG, way((0, 2000), (1500, 2000)))
    assert cost(travel, (0, 0), (1000, 2000)) == np.inf
    assert cost(travel, (0, 2000), (1000, 2000)) == about(1)
    (notice,) = travel.check_on_network(accidents_at(travel, [(0, 0), (9, 0), (0, 2000)]))
    assert "at 1 of the accidents do not connect" in notice


def test_a_way_is_broken_where_a_node_is_missing(tmp_path):
    broken = way((0, 0), (1000, 0), (1500, 0), (2000, 0), (3000, 0))
    around = way((0, 0), (0, 1000), (3000, 1000), (3000, 0))
    travel = travel_on(tmp_path, broken, around, missing=[(1500, 0)])
    assert cost(travel, (1000, 0), (2000, 0)) == about(1 + 5 + 1)


def test_a_fragment_captures_no_point(tmp_path):
    travel = travel_on(tmp_path, LONG, way((900, 200), (1100, 200)), way((0, 900), (100, 900)))
    assert cost(travel, (0, 0), (1000, 200)) == about(1 + 0.8)
    assert cost(travel, (1000, 200), (0, 0)) == about(1 + 0.8)
    assert cost(travel, (0, 900), (50, 900)) == np.inf


def test_a_one_way_street_cut_by_the_edge_of_the_extract_traps_no_point(tmp_path):
    inward = way((0, 1000), (0, 0), oneway="yes")
    outward = way((4000, 0), (4000, 1000), oneway="yes")
    travel = travel_on(tmp_path, LONG, inward, outward)
    assert cost(travel, (1000, 0), (0, 250)) == about(1 + 1)
    assert cost(travel, (4005, 250), (3000, 0)) == pytest.approx(1 + 1, abs=1e-3)
    assert cost(travel, (1000, 0), (4000, 900)) == about(3.9)
    assert cost(travel, (1000, 0), (0, 900)) == np.inf


def test_a_lone_one_way_street_runs_one_way(tmp_path):
    travel = travel_on(tmp_path, way((0, 0), (1000, 0), oneway="yes"))
    assert cost(travel, (0, 0), (1000, 0)) == about(1)
    assert cost(travel, (1000, 0), (0, 0)) == np.inf


def test_a_station_beside_a_motorway_joins_the_street(tmp_path):
    motorway = way((0, 0), (0, 100), (4000, 100), (4000, 0), highway="motorway", oneway="no")
    travel = travel_on(tmp_path, LONG, motorway)
    assert cost(travel, (2000, 75), (1000, 0)) == about(0.3 + 1)
    assert cost(travel, (2000, 100), (1000, 100)) == about(1)  # unless it was put right on it


def test_an_accident_near_a_street_is_not_in_the_tunnel_below(tmp_path):
    tunnel = way((4000, 0), (4000, 25), (1000, 25), (1000, 1000), tunnel="yes")
    travel = travel_on(tmp_path, LONG, tunnel)
    assert cost(travel, (0, 0), (2000, 20)) == about(2 + 20 / 250)
    assert cost(travel, (0, 0), (1005, 500)) == about(4 + 3 + 0.5 + 5 / 250)


def test_an_accident_within_a_streets_width_is_not_on_the_ramp_beside_it(tmp_path):
    ramp = way((4000, 0), (4000, 6), (1000, 6), (1000, 0), highway="trunk_link", oneway="yes")
    travel = travel_on(tmp_path, LONG, ramp)
    assert cost(travel, (0, 0), (2000, 4)) == about(2 + 4 / 250)
    assert cost(travel, (0, 0), (2000, 7)) > 4


def test_a_delay_is_added_once(tmp_path):
    travel = travel_on(tmp_path, LONG, delay="90s")
    sites, accidents = sites_at(travel, (0, 0)), accidents_at(travel, [(0, 0), (2000, 0)])
    assert travel.table(sites, accidents)[:, 0] == about([1.5, 3.5])
    assert travel.count_within(sites, accidents, 1.5).tolist() == [1, 0]
    assert travel.count_within(sites, accidents, 1.4).tolist() == [0, 0]


def test_too_far_from_a_road_is_unreachable(tmp_path):
    assert cost(travel_on(tmp_path, LONG), (0, 0), (0, 499)) == about(499 / 250)
    assert cost(travel_on(tmp_path, LONG), (0, 0), (0, 501)) == np.inf
    assert cost(travel_on(tmp_path, LONG), (0, 501), (0, 501)) == np.inf
    assert cost(travel_on(tmp_path, LONG, max_off_road="1km"), (0, 0), (0, 750)) == about(3)


def test_over_a_tenth_off_the_network_stops_the_plan(tmp_path):
    travel = travel_on(tmp_path, LONG)
    (notice,) = travel.check_on_network(accidents_at(travel, [(0, 0)] * 9 + [(0, 900)]))
    assert "1 of the 10 accidents" in notice
    with pytest.raises(InputError, match=r"1 of the 9 accidents.*--within.*larger extract"):
        travel.check_on_network(accidents_at(travel, [(0, 0)] * 8 + [(0, 900)]))
    with pytest.raises(InputError, match="No accident is within 500m"):
        travel.check_on_network(accidents_at(travel, [(0, 900)]))


def test_a_road_across_the_180th_meridian(tmp_path):
    import geopandas
    import shapely

    from siting.model.places import Sites
    from tests.road_builders import DEGREE_M, travel_from

    line = shapely.LineString([(179.99, 0), (-179.99, 0)])
    travel = travel_from(geopandas.GeoDataFrame(geometry=[line], crs=4326), radius="1km")
    spots = travel.locate_sites(Sites.at([(179.995, 0), (-179.995, 0), (0, 0)]))
    assert travel.table(spots[:1], spots)[:, 0] == about([0, 0.01 * DEGREE_M, np.inf])
    assert (abs(travel.road_sites(spots[:2])[0].lonlat[:, 0]) >= 179.99).all()
    with pytest.raises(InputError, match=r"span 179\.990,0\.000,-179\.990,0\.000,"):
        travel.check_on_network(spots)
