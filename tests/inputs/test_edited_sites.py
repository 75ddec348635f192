import pandas
import pytest

import siting

CRASHES = pandas.DataFrame({"lon": [10.0, 10.1, 10.2], "lat": 50.0})
SITES = {
    "id": ["A", "B", "C"],
    "lon": [10.0, 10.1, 10.2],
    "lat": 50.0,
    "existing": [True, True, False],
    "closes": [False, True, False],
    "moved_from": ["", "", "B"],
}


@pytest.mark.parametrize("spelled", [str.lower, str.upper])
def test_units_that_close_count_only_before(spelled):
    sites = pandas.DataFrame(SITES).rename(columns=spelled)
    result = siting.evaluate(CRASHES, sites, radius="1km").result
    assert (result.sites.ids, result.closed.ids, result.moves) == (("A", "C"), ("B",), ((0, 1),))
    assert result.service.travel[[0, 2]].tolist() == [0, 0]
    assert result.insights.before.covered == result.metrics.covered == 2 / 3


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"closes": ["no", "18:00", "no"]}, "in 'closes'. Write true or false"),
        ({"closes": [False, True, True]}, "'C' closes, but is not marked existing"),
        ({"moved_from": ["", "", "A"]}, "moved from 'A', but no such unit closes"),
        ({"closes": True, "existing": True}, "every site closes"),
    ],
)
def test_a_file_that_contradicts_itself_is_refused(changed, message):
    with pytest.raises(siting.InputError, match=message):
        siting.evaluate(CRASHES, pandas.DataFrame(SITES | changed))
