from dataclasses import replace

import numpy as np
import pytest

from siting.planning.problem import Demand
from tests.builders import problem_of, study_of


@pytest.mark.parametrize("columns", [1, 3])
def test_demand_merges_equal_spots_as_numpy_does(columns):
    random = np.random.default_rng(columns)
    spots = random.choice([-1.5, 0, 2, 7, np.inf], (300, columns))
    weight = random.integers(0, 4, 300).astype(float)
    demand, counted = Demand.of(spots, weight), weight > 0
    distinct, row = np.unique(spots[counted, ::-1], axis=0, return_inverse=True)
    assert np.array_equal(demand.spots, distinct[:, ::-1])
    assert np.array_equal(demand.weight, np.bincount(row, weight[counted]))
    assert np.array_equal(demand.of_accident[counted], row)
    assert (demand.of_accident[~counted] == -1).all()


def test_a_changed_problem_merges_again_only_if_its_spots_differ():
    problem = problem_of(study_of([[0, 0], [0, 0], [1, 1]]))
    assert replace(problem, among="candidates").demand is problem.demand
    assert len(replace(problem, spots=np.eye(3)).demand.spots) == 3
