import numpy as np
from scipy.sparse import csr_array

from siting.location.constrained.lagrangian import Duals
from siting.location.constrained.model import TRAVEL, Columns, DemandRows, Model
from siting.location.constrained.reductions import fixed_by_reduced_cost


def test_a_pair_stays_if_one_accident_of_its_row_could_use_it():
    """Ten accidents share a spot with a unit that takes nine. The tenth travels 10, 11 or 20.

    At a dual of 50 the bound is 5. A whole row would cost far more at any new site.
    """
    ones, none = np.ones(10), np.zeros(4, int)
    each = DemandRows(ones, np.zeros(10, int), ones[:1], np.array([True]), np.array([0.0, 1]), ones)
    travel = csr_array(([0.0, 100, 110, 200], [0] * 4, range(5)))
    cost, capacity = np.array([0.0, 1, 1, 1]), np.full(4, 9.0)
    columns = Columns(np.arange(3), cost, capacity, none + 1, none, ones[:1], existing=1)
    model = Model(TRAVEL, each.merged(np.zeros(10))[0], columns, travel)

    core = fixed_by_reduced_cost(model, Duals(np.array([50.0]), np.zeros(1)), -11, none)

    assert core.pairs.data.tolist() == [0, 100, 110]
