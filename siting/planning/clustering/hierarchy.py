"""The hierarchical methods: five linkages from the bottom up, and `divisive` from the top down."""

from dataclasses import replace

from siting.model.errors import InputError
from siting.model.result import Choice
from siting.model.scenario import MOST_UNITS
from siting.planning.choose_units import choose_units
from siting.planning.clustering.hierarchy_cuts import Cuts
from siting.planning.clustering.k_rules import rule_for
from siting.planning.problem import Problem, Solution


def solve(problem: Problem) -> Solution:
    scenario = problem.scenario
    cuts = Cuts(problem, scenario.chosen_method)
    if scenario.cut is None:
        rule = rule_for(problem, cuts)
        return choose_units(problem, cuts.fit, problem.most_clusters, cuts.finish, rule)
    units = cuts.tree.clusters_at(scenario.cut.value)
    if units > MOST_UNITS:
        lowest_m = int(cuts.tree.levels[MOST_UNITS - 1]) + 1
        raise InputError(
            f"--cut {scenario.cut} leaves {units:,} clusters, and a plan holds at most "
            f"{MOST_UNITS:,} units. Cut at {lowest_m}m or higher."
        )
    return replace(cuts.finish(units), choice=Choice("cut"))
