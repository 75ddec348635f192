"""A simulation as a public page may know it: no call, and no figure of only a few accidents."""

from dataclasses import replace

import numpy as np

from siting.model.arrays import totals_by
from siting.model.fleet import Simulation
from siting.model.result import Result
from siting.report.public.allowed import allowed
from siting.report.words.terms import FEWEST_IN_PUBLIC


def public_simulation(result: Result) -> Simulation | None:
    if (simulation := result.simulation) is None:
        return None
    accidents = result.accidents
    counts = accidents.weight > 0
    served = result.service.per_site(len(result.sites), counts * 1.0) >= FEWEST_IN_PUBLIC
    hour = np.full(len(accidents), -1) if accidents.moments is None else accidents.moments.hour
    in_hour = totals_by(hour[counts], 24)
    named = {group.name for group in result.insights.groups if group.accidents >= FEWEST_IN_PUBLIC}
    return allowed(
        simulation,
        workload=replace(simulation.workload, recorded_days=None),
        hours={at: of for at, of in simulation.hours.items() if in_hour[at] >= FEWEST_IN_PUBLIC},
        groups={name: of for name, of in simulation.groups.items() if name in named},
        busy=np.where(served, simulation.busy, np.nan),
    )
