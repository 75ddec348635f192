"""Figures and users' text, as they are shown."""

import re
from collections.abc import Sequence

from siting.model.arrays import Floats
from siting.model.nouns import a as a
from siting.model.nouns import capitalised as capitalised
from siting.model.nouns import counted as counted
from siting.model.quantities import MILE_M

MOST_DECIMALS = 4
MOST_NAMED = 8  # in a sentence
MOST_CHANGES = 20  # units that open, close or move: they are the answer, so more are named


def format_share(share: float | None) -> str:
    """One decimal, or as many as it takes not to round up to a usual target or down to none."""
    if share is None:
        return "n/a"
    if share < 0:
        return f"-{format_share(-share)}"
    if share in (0, 1):
        return f"{share:.0%}"
    percent = share * 100
    for decimals in range(1, MOST_DECIMALS + 1):
        shown = round(percent, decimals)
        flatters = (shown % 5 == 0 or shown == 99) and shown > percent + 1e-10
        if 0 < shown < 100 and not flatters:
            return f"{percent:.{decimals}f}%"
    step = 10.0**-MOST_DECIMALS
    return f"{max(shown - step, step):.{MOST_DECIMALS}f}%"


def format_travel(value: float | None, unit: str) -> str:
    """A time in `min`, or a distance in metres: for `m` shown in m or km, for `mi` in miles."""
    if value is None:
        return "n/a"
    if unit == "min":
        return f"{value:,.1f} min"
    if unit == "m" and value < 999.5:
        return f"{value:.0f} m"
    scale, symbol = travel_scale(1000, unit)
    return f"{value / scale:,.{2 if value < 9.995 * scale else 1}f} {symbol}"


def travel_scale(largest: float, unit: str) -> tuple[float, str]:
    """What to divide travel by along an axis, and the symbol that it then has."""
    if unit == "mi":
        return MILE_M, "mi"
    return (1000, "km") if unit == "m" and largest >= 1000 else (1, unit)


def format_position(lonlat: Floats) -> str:
    """Latitude first, as map searches want it."""
    return f"{lonlat[1]:.5f}, {lonlat[0]:.5f}"


def format_weight(weight: float) -> str:
    return f"{weight:,.0f}" if weight % 1 == 0 or weight >= 1000 else f"{weight:.4g}"


def format_amount(amount: float) -> str:
    """Money or a capacity, in full."""
    return f"{amount:,.12g}"


def spaced(quantity: object) -> str:
    """`8km` as it is written in a sentence."""
    return re.sub(r"(?<=[\d.])(?=[a-z])", " ", str(quantity))


def encodable(text: str) -> str:
    """A file's name can hold bytes that are no characters, and they cannot be written as UTF-8."""
    return text.encode(errors="replace").decode()


def listed(names: Sequence[str], total: int | None = None) -> str:
    """`A, B and C`, or `A, B and 7 more` when they are the first of `total`."""
    if total is not None and total > len(names):
        names = [*names, f"{total - len(names):,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def in_a_row(*sentences: str) -> str:
    """One after another, without those that are empty."""
    return " ".join(filter(None, sentences))


def travel_noun(unit: str) -> str:
    return "time" if unit == "min" else "distance"
