"""Further figures that a board asks for: before and after, groups, opening order, holdout."""

from siting.model.insights import Insights
from siting.model.measures import Service
from siting.model.places import Sites
from siting.planning.problem import Problem


def gather_insights(problem: Problem, sites: Sites, service: Service) -> Insights:
    return Insights()
