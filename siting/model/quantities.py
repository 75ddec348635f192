"""Numbers with units, as users type them."""

import re
from dataclasses import dataclass

from siting.model.errors import InputError

EARTH_RADIUS_M = 6_371_008.8
MILE_M = 1609.344

LENGTHS_M = {"m": 1.0, "km": 1000.0, "mi": MILE_M}
TIMES_MIN = {"s": 1 / 60, "min": 1.0, "h": 60.0}
SPEEDS_M_PER_MIN = {"km/h": 1000 / 60, "mph": MILE_M / 60, "m/s": 60.0}

_SCALES = {"m": LENGTHS_M, "min": TIMES_MIN, "m/min": SPEEDS_M_PER_MIN, "share": {"%": 0.01}}
_SPELLINGS = {
    "m": "metres?|meters?",
    "km": "kms|kilometres?|kilometers?",
    "mi": "miles?",
    "s": "secs?|seconds?",
    "min": "mins|minutes?",
    "h": "hrs?|hours?",
    "km/h": "kmh|kph",
}


@dataclass(frozen=True)
class Quantity:
    """`value` in `unit` (m, min, m/min or share), and the tidied text it came from."""

    value: float
    unit: str
    text: str

    def __str__(self) -> str:
        return self.text


def parse_quantity(typed: object, units: tuple[str, ...], example: str) -> Quantity:
    """Read text such as `8km` as one of the base `units`."""
    match = re.fullmatch(r"(\d{1,12}(?:\.\d*)?|\.\d+)\s*(\D*)", str(typed).strip().lower())
    if match:
        number, word = match.groups()
        symbol = next((s for s, other in _SPELLINGS.items() if re.fullmatch(other, word)), word)
        for unit in units:
            if symbol in _SCALES[unit]:
                # Rounded so that 1.1km is exactly 1100 m, and an accident there is covered.
                value = round(float(number) * _SCALES[unit][symbol], 12)
                return Quantity(float(f"{value:.15g}"), unit, number + symbol)
    raise InputError(f"needs a number and its unit, such as {example}; got {str(typed)!r}.")
