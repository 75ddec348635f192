"""Among plans that score the same: no needless move or purchase, and less travel."""

import numpy as np

from siting.model.arrays import Ints
from siting.model.places import Sites
from siting.planning.limits.terms import Terms
from siting.solvers.effort import Effort
from siting.solvers.limits.ledgers import Ledger, ledger_for, standing
from siting.solvers.limits.model import Model

MOST_OPTIONS = 200
TRIES = 4
TIDY_WORK = 4e9


def finish(terms: Terms, model: Model, new: Sites, units: Ints, effort: Effort) -> Ints:
    ledger, existing = ledger_for(model, units), model.means.existing
    spots = terms.travel.locate_sites(terms.existing + new)

    def exchanged(closing: int, opening: int | None) -> Ledger | None:
        trial = ledger.fork()
        trial.change(closing, -1)
        if opening is not None:
            trial.change(opening, 1)
        ledger.work = trial.work
        (lacks, score), (lacked, before) = standing(trial), standing(ledger)
        return trial if lacks <= lacked and score >= before - 1e-12 * abs(before) else None

    def placed() -> list[int]:
        return (existing + np.flatnonzero(ledger.units[existing:])).tolist()

    for home in np.flatnonzero(ledger.units[:existing] == 0).tolist() if model.means.moving else ():
        if model.spent(ledger.units) < (model.means.budget or 0):
            ledger.change(home, 1)
            continue
        sites = np.array(placed(), int)
        least_missed = sites[np.argsort(model.gains(ledger.stakes, sites))[:TRIES]]
        nearest = sites[
            np.argsort(
                -model.gains(
                    np.isin(np.arange(len(terms.spots)), model.rows_at(home)) * ledger.stakes, sites
                )
            )[:TRIES]
        ]
        ledger = next(
            filter(None, (exchanged(site, home) for site in [*nearest, *least_missed])), ledger
        )
    if terms.scenario.site_cost:
        for site in sorted(placed(), key=lambda site: -model.cost[site]):
            ledger = exchanged(site, None) or ledger
    while ledger.units.sum() < (terms.most_units or 0):  # asked for, though they add nothing
        travel = terms.travel.nearest(spots[ledger.units > 0], terms.spots)[1][:, 0]
        free = existing + np.flatnonzero((ledger.units < model.copies)[existing:])
        if not len(free):
            break
        worst = terms.spots[[np.argmax(np.minimum(travel, 1e12) * terms.weight)]]
        ledger.change(free[terms.travel.table(spots[free], worst).argmin()], 1)

    for site in [] if terms.tolled else placed() * 3:
        if ledger.work > TIDY_WORK or effort.expired:
            break
        if ledger.units[site] and len(model.rows_at(site)):
            options = _nearer(terms, ledger, spots, site)
            if better := next(filter(None, (exchanged(site, option) for option in options)), None):
                ledger = better
    return ledger.units


def _nearer(terms: Terms, ledger: Ledger, spots: np.ndarray, site: int) -> Ints:
    """Sites that may do this one's job with less travel, the best first."""
    model, rows, without = ledger.model, ledger.model.rows_at(site), ledger.fork()
    without.change(site, -1)
    offers = without.offers
    options = model.sites_at(rows[offers[rows].argmax()])
    free = (options >= model.means.existing) & (ledger.units < model.copies)[options]
    options = options[free & (model.cost[options] <= model.cost[site])]
    needed = model.gains(offers, np.array([site]))[0] * (0.9 if model.needs.assigned else 1 - 1e-9)
    options = options[model.gains(offers, options) >= needed]
    options = np.append(site, options[:: len(options) // MOST_OPTIONS + 1])
    rows = rows[:: len(rows) // 2000 + 1]
    travel = terms.travel.table(spots[options], terms.spots[rows])
    others = terms.travel.nearest(spots[without.units > 0], terms.spots[rows])[1]
    total = (np.minimum(np.minimum(travel, others), 1e12) * terms.weight[rows, None]).sum(axis=0)
    ledger.work = without.work + 20 * travel.size + 30 * len(offers)
    order = np.argsort(total, kind="stable")
    return options[order[total[order] < total[0] * (1 - 1e-6)][:TRIES]]
