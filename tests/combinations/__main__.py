"""Check the combinations for a range of seeds: `python -m tests.combinations FIRST STOP`."""

from tests.combinations.check import Check
from tests.seeds import run_seeds

run_seeds(Check, lambda check: [f"refused: {text}" for text in check.refusals], __doc__)
