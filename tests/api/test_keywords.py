import inspect
from pathlib import Path

import pytest

import siting
from siting.api.keywords import as_keywords
from siting.model.scenario import OPTIONS
from tools import option_types

EXAMPLE = Path(__file__).parents[2] / "data" / "accidents.geojson"


def test_editors_see_every_declared_option():
    written = option_types.TARGET.read_text("utf-8")
    assert written == option_types.source(), "run: uv run python -m tools.option_types"


def test_each_function_shows_its_own_keywords():
    plan, evaluate, compare = (
        inspect.signature(each).parameters
        for each in (siting.plan, siting.evaluate, siting.compare)
    )
    assert plan["units"].annotation == "int | str | None"
    assert list(evaluate)[:2] == ["accidents", "sites"]
    assert "radius" in evaluate.keys() & compare.keys()
    assert "units" not in evaluate.keys() | compare.keys()
    assert "max_units: The most units that `choose_k` looks at." in siting.plan.__doc__


def test_help_says_file_just_where_an_option_may_be_one():
    assert not [
        n for n, option in OPTIONS.items() if option.may_be_file != ("FILE" in option.metavar)
    ]


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("--radius needs a number.", "`radius` needs a number."),
        ("Add --radius 8km, or --units 3.", 'Add radius="8km", or units=3.'),
        ("Give --max-units or --choose-k bic.", 'Give `max_units` or choose_k="bic".'),
        ("--each needs --by.", "each=True needs `by`."),
        ("Add --crs EPSG:27700 if so.", 'Add crs="EPSG:27700" if so.'),
        ("Try --lon x --lat y.", 'Try lon="x" lat="y".'),
        ("--lon and --lat go together.", "`lon` and `lat` go together."),
        ("It needs --roads FILE, or less.", "It needs `roads`, or less."),
        ("Leave --units out.", "Leave `units` out."),
        ("Add --only 'kind!=a b'.", "Add only='kind!=a b'."),
        ("--roads 2020 roads.pbf is empty.", "`roads` 2020 roads.pbf is empty."),
        ("Choose another --out.", "Choose another `folder`."),
        ("The unit's --load and the site's cost.", "The unit's `load` and the site's cost."),
        ("No column 'a --units b' in a--radius.csv or --units.csv.", None),
    ],
)
def test_flags_become_keywords(flags, keywords):
    assert as_keywords(flags) == (keywords or flags)


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: siting.plan(EXAMPLE, max_units=0), "`max_units` needs"),
        (lambda: siting.evaluate(EXAMPLE), "needs `sites`"),
        (lambda: siting.compare(["a", "b"], capacity="beds"), "takes `capacity` as a number"),
        (lambda: siting.plan(EXAMPLE, units=1).save(EXAMPLE), "Give `folder` a folder"),
        (lambda: siting.plan("run --units 3 b.csv"), "run --units 3 b.csv"),
    ],
)
def test_errors_name_keywords_and_leave_users_text(call, said):
    with pytest.raises(siting.InputError, match=said):
        call()
