"""Check the plans for a range of seeds: `python -m tests.textbook FIRST STOP`."""

from tests.seeds import run_seeds
from tests.textbook.check import Check


def outcomes(check):
    cut_short = [] if check.finished else ["with a textbook program cut short"]
    return ["proven" if check.claim["proven"] else "not proven", *cut_short]


run_seeds(Check, outcomes, __doc__)
