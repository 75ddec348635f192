import numpy as np
import pytest

from siting.inputs import names
from siting.inputs.positions import earth
from tests.inputs.reading import (
    POINTS,
    TOWN,
    collection,
    point,
    read,
    refusal,
    skipped,
    table,
    write,
)


@pytest.mark.parametrize(
    "pair",
    [
        "LONGITUD LATITUDE", "long lat", "Start_Lng Start_Lat", "LONG_WGS84 LAT_WGS84",
        "XGCSWGS84 YGCSWGS84", "Location_Easting_OSGR Location_Northing_OSGR", "POINT_X POINT_Y",
        "coordenada_x_utm coordenada_y_utm", "AccidentLocation_CHLV95_E AccidentLocation_CHLV95_N",
        "Längengrad Breitengrad", "decimalLongitude decimalLatitude", "Долгота Широта",
        "地点経度（東経） 地点緯度（北緯）", "事故经度 事故纬度", "경도 위도", "XCOORD YCOORD",  # noqa: RUF001
    ],
)  # fmt: skip
def test_usual_column_names(pair):
    x, y = pair.split()
    columns = ["Population", y, "Related", "year", x, "LATITUDENAME"]
    assert [found[1:] for found in names.coordinate_pairs(columns)] == [(x, y)]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("location", '"(53.5, -2.25)"'),
        ("location", '"1 High St\nLeeds\n(53.5, -2.25)"'),
        ("Geo Point", '"53.5,-2.25"'),
        ("gps", '"53,5; -2,25"'),
        ("lon_lat", "-2.25 53.5"),
        ("coordinates", '"[-2.25, 53.5]"'),
        ("coordinates", "53°30'N 2°15'W"),
        ("WKT", "SRID=4326;POINT Z (-2.25 53.5 7)"),
        ("lat,lon", '"53°30\'00""N",2.25 W'),
        ("lat,lon", "53 30 0 N,(2.25)"),
        ("easting,northing,x,y", "383000,398000,-2.25,53.5"),
        ("End_Lat,End_Lng,Start_Lat,Start_Lng", "53.6,-2.35,53.5,-2.25"),
    ],
)
def test_ways_to_write_a_position(tmp_path, header, cells):
    study = read(write(tmp_path / "a.csv", f"n,{header}\n1,{cells}\n"))
    assert study.accidents.lonlat.tolist() == [[-2.25, 53.5]]


def test_two_equally_likely_positions_are_asked_about(tmp_path):
    file = write(tmp_path / "a.csv", "home_lat,home_lon,ward_lat,ward_lon\n53.5,-2.2,53.6,-2.3\n")
    assert "two positions" in refusal(file)
    assert read(file, lon="WARD_LON", lat="ward lat").accidents.lonlat.tolist() == [[-2.3, 53.6]]
    assert "Did you mean 'ward_lon'" in refusal(file, lon="wrd_lon", lat="ward_lat")


@pytest.mark.parametrize("cells", ['"500,000","5,000,000"', "500 000,5 000 000", "5e5,5000000.0"])
def test_thousands_separators_in_projected_numbers(tmp_path, cells):
    study = read(write(tmp_path / "a.csv", f"x,y\n{cells}\n"), crs="EPSG:32632")
    # 5,000 km up the central meridian of UTM zone 32.
    np.testing.assert_allclose(study.accidents.lonlat, [[9, 45.1535]], atol=1e-4)


def test_crs_never_applies_to_degrees(tmp_path):
    study = read(table(tmp_path / "a.csv", POINTS), crs="EPSG:27700")
    assert study.accidents.lonlat.tolist() == POINTS
    assert "not needed" in study.notices[0]
    assert "--crs has no system" in refusal(tmp_path / "a.csv", crs="EPSG:1")


def test_degrees_that_claim_to_be_projected(tmp_path):
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::27700"}}
    file = write(tmp_path / "a.geojson", collection(list(map(point, POINTS)), crs=crs))
    assert "look like degrees" in refusal(file)


def test_rows_without_a_real_position_are_counted_by_reason(tmp_path):
    bad = [("", ""), (0, 0), (-1, -1), (777.7777, 77.7777), (-2.2, 99.9999), (200, 53), ("x", 53)]
    assert skipped(read(table(tmp_path / "a.csv", [*bad, *TOWN]))) == {
        "no position": [2],
        "position is 0,0": [3],
        "placeholder position": [4, 5, 6],
        "position out of range": [7],
        "position is not a number": [8],
    }
    assert "Only 3 of the 10 rows" in refusal(table(tmp_path / "a.csv", [*POINTS, *bad]))


@pytest.mark.parametrize("lonlat", [[77.7777, 13.0], [-77.7777, 39.0], [0.0, 51.48], [-51.1, 0.0]])
def test_real_places_that_resemble_placeholders(tmp_path, lonlat):
    assert read(table(tmp_path / "a.csv", [lonlat])).accidents.lonlat.tolist() == [lonlat]


def test_far_points(tmp_path):
    london, lone, swapped = [-0.1, 51.5], [100.5, 13.7], [[53.41, -2.3 + n / 99] for n in range(9)]
    study = read(table(tmp_path / "a.csv", [lone, london, *TOWN]))
    assert skipped(study) == {"far from all the rest": [2]}
    study = read(table(tmp_path / "a.csv", [*swapped, *TOWN]))
    assert skipped(study) == {"latitude and longitude look swapped": list(range(2, 11))}


def test_an_overseas_region_stays(tmp_path):
    study = read(table(tmp_path / "a.csv", [*TOWN, [55.4, -20.9], [55.5, -21.0], [55.3, -21.1]]))
    assert len(study.accidents) == 33
    assert "3 accidents lie far from the rest" in study.notices[0]


def test_swapped_axes(tmp_path):
    assert "swapped" in refusal(table(tmp_path / "a.csv", [[34.05, -118.24]]))
    text = collection([point(lonlat[::-1]) for lonlat in TOWN])
    assert "around Manchester" in read(write(tmp_path / "a.geojson", text)).notices[0]


@pytest.mark.parametrize("second", [-179.9, 180.1])
def test_across_the_180th_meridian(tmp_path, second):
    study = read(table(tmp_path / "a.csv", [[179.9, -16.8], [second, -16.7]]))
    assert study.intake.bbox == pytest.approx((179.9, -16.8, -179.9, -16.7))
    assert "Fiji" in study.intake.place


def test_a_place_far_from_any_town():
    # Reykjavík is at 21.9°W, 64.1°N; the nearest town to this point lies north-east of it.
    words = earth.in_words(np.array([[-28.0, 61.5]]))
    assert "km south-west of" in words
    assert words.endswith("Iceland")
