from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from siting.model.places import Accidents, Sites
from siting.model.study import TravelTable
from siting.travel.table import TableTravel


def locate(travel, site_ids, accident_ids):
    sites = replace(Sites.at(np.zeros((len(site_ids), 2))), ids=tuple(site_ids))
    count = len(accident_ids)
    accidents = Accidents(np.zeros((count, 2)), np.ones(count), pa.array(accident_ids))
    return travel.locate_sites(sites), travel.locate_accidents(accidents)


@pytest.mark.parametrize("seed", range(20))
def test_agrees_with_a_dictionary(seed):
    """With zeros, ties, pairs missing or listed twice, and ids repeated or unknown."""
    random = np.random.default_rng(seed)
    site, accident = random.integers(4, size=20), random.integers(6, size=20)
    cost, delay = random.integers(4, size=20).astype(float), seed % 2 * 1.5
    table = TravelTable("min", tuple("abcd"), tuple("543210"), site, accident, cost)
    travel = TableTravel(table, delay)
    listed = {}
    for row in np.argsort(-cost):
        listed["abcd"[site[row]], 5 - accident[row]] = cost[row] + delay
    site_ids, accident_ids = random.choice(list("abcde"), 5).tolist(), random.integers(7, size=9)
    expected = np.array([[listed.get((s, a), np.inf) for s in site_ids] for a in accident_ids])
    spots = locate(travel, site_ids, accident_ids)

    assert np.array_equal(travel.table(*spots), expected)
    for count in (1, 3):
        order = np.argsort(expected, axis=1, kind="stable")[:, :count]
        costs = np.take_along_axis(expected, order, axis=1)
        assert np.array_equal(travel.nearest(*spots, count)[0], np.where(costs < np.inf, order, -1))
        assert np.array_equal(travel.nearest(*spots, count)[1], costs)
    pairs, stored = travel.within(*spots, 2).tocoo(), np.full(expected.shape, np.inf)
    stored[pairs.row, pairs.col] = pairs.data
    assert np.array_equal(stored, np.where(expected <= 2, expected, np.inf))
    assert np.array_equal(travel.count_within(*spots, 2), (expected <= 2).sum(axis=1))


def one_pair():
    zero = np.zeros(1, np.int32)
    return TableTravel(TravelTable("m", ("A",), ("007",), zero, zero, np.array([5.0])))


def test_ids_are_joined_as_text():
    travel = one_pair()
    assert travel.table(*locate(travel, ["A"], ["007", "7"])).tolist() == [[5], [np.inf]]


def test_no_sites_reach_nothing():
    travel = one_pair()
    site, cost = travel.nearest(*locate(travel, [], ["007"]), 2)
    assert site.tolist() == [[-1, -1]]
    assert np.isinf(cost).all()
