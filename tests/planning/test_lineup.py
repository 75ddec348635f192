import pandas as pd

import siting


def test_filtered_units_keep_their_numbers_and_new_ones_take_free_ones():
    places = pd.DataFrame({"lon": [1, 1.1, 1.2, 1.3], "lat": 50.0, "kind": list("BBAA")})
    plan = siting.plan(places, existing=places, existing_only="kind=A", units=2)
    assert plan.sites["id"].tolist() == ["3", "4", "5", "6"]
    assert plan.sites["name"].tolist()[1:3] == ["Existing unit 4", "Unit 5"]
