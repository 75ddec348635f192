import numpy as np

from siting.model.places import Sites
from siting.model.result import Choice, Optimality
from siting.planning.choose_units import choose_units
from siting.planning.problem import Proposal
from tests.builders import problem_of, study_of


def test_plans_that_no_rule_reads_are_made_once_and_only_for_the_curve():
    lonlat, fitted = np.column_stack([np.linspace(10, 11, 8), np.full(8, 50)]), []

    def fit(units):
        fitted.append(units)
        return Proposal(Sites.at(lonlat[:units]), Optimality("wcss", 1 / units))

    problem = problem_of(study_of(lonlat), max_units=5)
    plan = choose_units(problem, fit, 8, rule=lambda numbers, plans: (2, Choice("bic")))
    assert len(plan.sites) == 3 and fitted == [3]
    assert [len(row.sites) for row in plan.sweep] == sorted(fitted) == [1, 2, 3, 4, 5]
