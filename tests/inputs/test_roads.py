import bz2
import gzip
import zipfile
from pathlib import Path

import geopandas
import numpy as np
import osmium
import pytest
import shapely

from siting.inputs.roads import cache as roads_cache
from siting.inputs.roads import osm as roads_osm
from siting.inputs.roads.tags import DEFAULT_KMH, road_of
from siting.model.errors import InputError
from siting.model.places import Sites
from tests.road_builders import cost, degrees, osm_text, travel_from, travel_on, way

CORNER = [way((0, 0), (1000, 0), name="Rue d'Été, 1 = 50% @"), way((1000, 0), (1000, 500))]


def about(value):
    return pytest.approx(value, rel=1e-3)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SITING_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "roads"


@pytest.mark.parametrize(
    ("tags", "speeds"),
    [
        ("highway=residential", (30, 30)),
        ("highway=primary,maxspeed=25 mph", (40.2336, 40.2336)),
        ("highway=primary,maxspeed=70;40", (40, 40)),
        ("highway=primary,maxspeed=none", (50, 50)),
        ("highway=primary,maxspeed=0", (50, 50)),
        ("highway=primary,maxspeed=120 mph", (50, 50)),
        ("highway=primary,maxspeed=60,maxspeed:backward=30", (60, 30)),
        ("highway=residential,oneway=yes", (30, 0)),
        ("highway=residential,oneway=-1", (0, 30)),
        ("highway=residential,oneway=yes,oneway:emergency=no", (30, 30)),
        ("highway=residential,junction=roundabout", (30, 0)),
        ("highway=motorway", (100, 0)),
        ("highway=motorway,oneway=no", (100, 100)),
        ("highway=service,access=private", (15, 15)),
        ("highway=service,access=no", (0, 0)),
        ("highway=service,access=no,motor_vehicle=yes", (15, 15)),
        ("highway=service,access=no,emergency=yes", (15, 15)),
        ("highway=service,motor_vehicle=no,bus=designated", (15, 15)),
        ("highway=service,area=yes", (0, 0)),
        ("highway=primary,emergency=no", (0, 0)),
        ("highway=footway", (0, 0)),
        ("highway=pedestrian,emergency=designated", (15, 15)),
        ("highway=construction,emergency=yes", (0, 0)),
    ],
)
def test_tags(tags, speeds):
    road = road_of(dict(pair.split("=") for pair in tags.split(",")), DEFAULT_KMH)
    assert road[:2] == pytest.approx(speeds)


def test_speeds_are_read_from_the_file_or_overridden(tmp_path):
    ways = way((0, 0), (1000, 0), maxspeed=None), way((1000, 0), (2609.344, 0), maxspeed="30 mph")
    assert cost(travel_on(tmp_path, *ways), (0, 0), (2609.344, 0)) == about(2 + 2)
    for given in "Residential=20km/h, off_road=6kph", {"residential": "20kmh", "off_road": "6km/h"}:
        travel = travel_on(tmp_path, *ways, road_speeds=given)
        assert cost(travel, (0, 100), (2609.344, 0)) == about(1 + 3 + 2)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("residental=20km/h", "Did you mean 'residential'"),
        ("residential=20", "number and its unit"),
        ("residential=0km/h", "from 1 to 160"),
    ],
)
def test_bad_speeds_are_refused(tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        travel_on(tmp_path, *CORNER, road_speeds=given)


@pytest.mark.parametrize("name", ["a.OSM", "a.osm.gz", "a.osm.bz2", "a.osm.pbf", "a.zip", "a.xml"])
def test_every_packing_reads_the_same(tmp_path, name):
    text, path = osm_text(CORNER).encode(), tmp_path / name
    if name.endswith("pbf"):
        with osmium.SimpleWriter(path) as writer:
            osmium.apply(osmium.io.FileBuffer(text, "osm"), writer)
    elif name.endswith("zip"):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("town/a.osm", text)
            archive.writestr("__MACOSX/town/._a.osm", "")
    else:
        path.write_bytes({".gz": gzip.compress, ".bz2": bz2.compress}.get(path.suffix, bytes)(text))
    assert cost(travel_from(path), (0, 0), (1000, 500)) == about(1.5)


@pytest.mark.parametrize("style", [{"nodes_last": True}, {"sign": -1}])
def test_files_from_overpass_and_from_an_editor(tmp_path, style):
    (tmp_path / "a.osm").write_text(osm_text(CORNER, **style), "utf-8")
    assert cost(travel_from(tmp_path / "a.osm"), (0, 0), (1000, 500)) == about(1.5)


def test_blocks_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(roads_osm, "BLOCK_BYTES", 150)
    steps = [way((x, 0), (x + 100, 0)) for x in range(0, 2000, 100)]
    assert cost(travel_on(tmp_path, *steps), (0, 0), (2000, 0)) == about(2)


def test_a_zip_of_two_extracts_needs_a_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "two.zip", "w") as archive:
        archive.writestr("a.osm", "")
        archive.writestr("b.osm", osm_text(CORNER))
    with pytest.raises(InputError, match=r"'a\.osm', 'b\.osm'. Name one"):
        travel_from(tmp_path / "two.zip")
    assert cost(travel_from(f"{tmp_path}/two.zip#b.osm"), (0, 0), (1000, 0)) == about(1)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.osm", osm_text(CORNER)[:-60], "cannot be read as OpenStreetMap"),
        ("a.osm.pbf", "<html>Not found</html>", "cannot be read as OpenStreetMap"),
        ("a.osm.gz", "plain", "cannot be read as OpenStreetMap"),
        ("a.osm", osm_text([]), "no road that a vehicle can drive"),
        ("a.osm", osm_text([way((0, 0), (9, 9), highway="footway")]), "no road"),
        ("a.osm", osm_text(CORNER, missing=[(1000, 0)]), "no road"),
    ],
)
def test_a_bad_file_gets_one_message(tmp_path, name, content, message):
    (tmp_path / name).write_text(content, "utf-8")
    with pytest.raises(InputError, match=message):
        travel_from(tmp_path / name)


def test_a_speed_column_is_refused_for_openstreetmap(tmp_path):
    with pytest.raises(InputError, match="--speed-column is for a file of lines"):
        travel_on(tmp_path, *CORNER, speed_column="limit")


def test_the_cache_serves_the_same_content_and_options_only(tmp_path, cache, monkeypatch):
    first = travel_on(tmp_path, *CORNER).network
    with monkeypatch.context() as patch:
        patch.delattr(roads_osm, "read_ways")
        np.testing.assert_equal(vars(travel_on(tmp_path, *CORNER).network), vars(first))
    assert len(travel_on(tmp_path, CORNER[0]).network.ends) == 1
    assert travel_on(tmp_path, *CORNER, road_speeds="off_road=6km/h").network.off_road_kmh == 6
    assert len(list(cache.iterdir())) == 3


def test_the_cache_is_not_used_once_the_rules_change(tmp_path, cache, monkeypatch):
    monkeypatch.setattr(roads_cache, "__file__", str(tmp_path / "cache.py"))
    for rules in "old", "new":
        (tmp_path / "tags.py").write_text(rules)
        travel_on(tmp_path, *CORNER)
    assert len(list(cache.iterdir())) == 2


def test_a_damaged_cache_is_replaced(tmp_path, cache):
    network = travel_on(tmp_path, *CORNER).network
    (file,) = cache.iterdir()
    whole = file.read_bytes()
    for damaged in b"", whole[:500], whole.replace(network.kmh.tobytes(), bytes(32)):
        file.write_bytes(damaged)
        assert cost(travel_on(tmp_path, *CORNER), (0, 0), (1000, 500)) == about(1.5)
        assert file.read_bytes() != damaged


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, cache):
    cache.parent.write_text("a file in the way")
    assert cost(travel_on(tmp_path, *CORNER), (0, 0), (1000, 500)) == about(1.5)


def test_the_cache_keeps_a_few_networks_and_the_files_of_others(tmp_path, cache, monkeypatch):
    monkeypatch.setattr(roads_cache, "MOST_FILES", 2)
    cache.mkdir(parents=True)
    (cache / "mine.npz").touch()
    for length_m in 100, 200, 300:
        travel_on(tmp_path, way((0, 0), (length_m, 0)))
    assert len(list(cache.iterdir())) == 3 and (cache / "mine.npz").exists()


def lines(*shapes, **columns):
    geometry = [shapely.LineString(degrees(shape)) for shape in shapes]
    return geopandas.GeoDataFrame(columns, geometry=geometry, crs=4326)


BEND = [(0, 0), (1000, 0)], [(1000, 0), (1000, 1000)]


def test_lines_from_a_projected_file_with_a_speed_column(tmp_path):
    lines(*BEND, Limit=[60, None]).to_crs(32632).to_file(tmp_path / "roads.gpkg")
    travel = travel_from(tmp_path / "roads.gpkg", speed_column="limit")
    assert cost(travel, (0, 0), (1000, 1000)) == about(1 + 2)
    assert "1 of the 2 roads in roads.gpkg state no speed" in travel.network.notices[0]


@pytest.mark.parametrize("kind", ["geojson", "shp"])
def test_lines_in_other_formats_and_in_parts(tmp_path, kind):
    frame = lines(*BEND, ONE_WAY=[1, 1], maxspeed=[60.0, 60.0])
    for number, roads in enumerate((frame, frame.dissolve())):
        roads.to_file(file := tmp_path / f"{number}.{kind}")
        assert cost(travel_from(file), (0, 0), (1000, 1000)) == about(2)
        assert cost(travel_from(file), (1000, 1000), (0, 0)) == np.inf


@pytest.mark.parametrize(
    ("title", "typed", "cell"), [("v", "v:mph", 30), ("v_mph", "v_mph", 30), ("v", "v", "30 mph")]
)
def test_miles_an_hour(title, typed, cell):
    travel = travel_from(lines(*BEND, **{title: [cell] * 2}), speed_column=typed)
    assert cost(travel, (0, 0), (1000, 1000)) == about(2000 / 1609.344 * 2)


@pytest.mark.parametrize(
    ("typed", "message"),
    [("limt", "Did you mean 'limit'"), ("limit:knots", "km/h or mph"), ("name", "no speeds")],
)
def test_a_bad_speed_column_is_refused(typed, message):
    with pytest.raises(InputError, match=message):
        travel_from(lines(*BEND, limit=[50, 50], name=["A", "B"]), speed_column=typed)


def test_columns_named_as_in_openstreetmap_are_honoured():
    frame = lines(
        *BEND,
        [(0, 0), (1000, 1000)],
        [(0, 0), (0, 1000), (1000, 1000)],
        fclass=["residential", "residential", "footway", "service"],
        oneway=["F", "B", "B", "T"],
        maxspeed=[60, 0, 0, 0],
    )
    assert cost(travel_from(frame), (0, 0), (1000, 1000)) == about(1 + 2)
    assert cost(travel_from(frame), (1000, 1000), (0, 0)) == about(8)
    with pytest.raises(InputError, match="'north' in its oneway column"):
        travel_from(frame.assign(oneway="north"))


def test_letters_for_one_way_are_read_by_their_company():
    assert cost(travel_from(lines(*BEND, oneway=["Y", "N"])), (0, 0), (1000, 1000)) == about(4)
    assert cost(travel_from(lines(*BEND, oneway=["FT", "N"])), (0, 0), (1000, 1000)) == np.inf
    assert cost(travel_from(lines(*BEND, oneway=[False, None])), (1000, 1000), (0, 0)) == about(4)
    with pytest.raises(InputError, match="unclear"):  # true and false, or to and from?
        travel_from(lines(*BEND, oneway=["T", "F"]))


def test_lines_join_where_an_end_touches_but_not_where_they_cross():
    street = [(0, 0), (3000, 0)]
    touching, crossing = [(1000, 0.3), (1000, 1000)], [(2000, -1000), (2000, 1000)]
    onward, later = [(3000.2, 0.2), (4000, 0)], [(2500, -0.2), (2500, -700)]
    travel = travel_from(lines(street, later, touching, crossing, onward), radius="1km")
    assert cost(travel, (0, 0), (1000, 1000)) == about(2000)
    assert cost(travel, (0, 0), (2500, -700)) == about(3200)
    assert cost(travel, (0, 0), (4000, 0)) == about(4000)
    assert cost(travel, (0, 0), (2000, 1000)) == np.inf


def test_points_are_not_roads():
    frame = lines(*BEND)
    with pytest.raises(InputError, match="holds no lines"):
        travel_from(frame.set_geometry(shapely.centroid(frame.geometry.to_numpy()), crs=4326))


def test_the_example_roads_reach_the_example_accidents_and_credit_no_one():
    data = Path(__file__).parents[2] / "data"
    travel = travel_from(data / "roads.osm.pbf")
    accidents = geopandas.read_file(data / "accidents.geojson").get_coordinates().to_numpy()
    spots = travel.locate_accidents(Sites.at(accidents))
    assert travel.check_on_network(spots) == ()
    assert np.isfinite(travel.table(spots[:1], spots)).all()
    assert travel.network.credit == ""
