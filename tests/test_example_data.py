import json
from pathlib import Path

from data import make_accidents

DATA = Path(__file__).parents[1] / "data"


def test_the_example_files_are_what_the_script_makes_and_say_so(tmp_path):
    make_accidents.main(tmp_path)
    for name in "accidents.geojson", "stations.geojson":
        kept = json.loads((DATA / name).read_text())
        assert kept == json.loads((tmp_path / name).read_text())
        assert kept["description"].startswith("Synthetic")
