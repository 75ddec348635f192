import pytest

from siting.inputs.scenario_file import read_scenario_file
from siting.model.errors import InputError

TOP = 'accidents = "a.csv"\n'
TWO = "[scenarios.A]\nunits = 1\n[scenarios.B]\nunits = 2\n"


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8"):
        (tmp_path / "s.toml").write_bytes(text.encode(encoding))
        return read_scenario_file(tmp_path / "s.toml")

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        TOP + TWO,
        "\ufeff" + (TOP + TWO).replace("\n", "\r\n"),
        TOP + TWO.replace("scenarios", "scenario").replace("units", "Units"),
        TOP + '[[scenario]]\nname = "A"\nunits = 1\n[[scenario]]\nname = "B"\nunits = 2\n',
    ],
)
def test_ways_to_write_the_same_file(read, tmp_path, text):
    file = read(text)
    assert file.shared == {"accidents": [str(tmp_path / "a.csv")]}
    assert file.own == {"A": {"units": 1}, "B": {"units": 2}}


def test_paths_are_relative_to_the_file_and_other_values_are_left(read, tmp_path):
    (tmp_path / "wards.gpkg").touch()
    shared = read(
        TOP
        + 'roads = "maps/r.pbf"\nby = "wards.gpkg#2021"\nholdout = 2023-01-01\ninit = "random"\n'
        "within = [-3, 53.5, -2, 54]\ntime-limit = 5\nexisting = false\n" + TWO
    ).shared
    assert shared == {
        "accidents": [str(tmp_path / "a.csv")],
        "roads": str(tmp_path / "maps" / "r.pbf"),
        "by": str(tmp_path / "wards.gpkg#2021"),
        "holdout": "2023-01-01",
        "init": "random",
        "within": "-3,53.5,-2,54",
        "time_limit": 5,
        "existing": None,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TOP + 'raduis = "5km"\n' + TWO, "no key 'raduis'. Did you mean 'radius'"),
        (TOP + TWO + "unit = 3\n", "scenario 'B': there is no key 'unit'. Did you mean 'units'"),
        (TOP + "radius = 5\n" + TWO, "radius needs a number and its unit"),
        (TOP + "radius = 5km\n" + TWO, r"(?s)line 2.*radius = 5km.*straight quotes"),
        ('accidents = "C:\\data\\a.csv"\n' + TWO, "Write paths with /"),
        (TOP + "[scenarios.Plus 3]\n", "Put a name in straight quotes"),
        (TOP + "[today]\nunits = 0\n", r"Give each one a heading such as \[scenarios"),
        (TOP + TWO.replace(".B", ".a"), "a name of its own"),
        (TOP + "[scenarios.A]\n", "at least two scenarios"),
        (TOP + 'out = "x"\n' + TWO, "belongs on the command"),
        (TOP + "existing = 3\n" + TWO, "existing needs a file's name"),
        (TOP + "max_units = 3\nmax-units = 4\n" + TWO, "given twice"),
        (TOP + "units\xa0= 3\n" + TWO, "no-break space"),
        (TWO, "names no accidents"),
    ],
)
def test_a_mistake_is_named_with_its_fix(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named(read, encoding):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read('name = "Café"\n' + TOP + TWO, encoding)
