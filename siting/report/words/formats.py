"""Figures and users' text, as they are shown."""

import re
from collections.abc import Sequence

MOST_DECIMALS = 4


def format_share(share: float | None) -> str:
    """One decimal, or as many as it takes not to round up to a whole percent or down to none."""
    if share is None:
        return "n/a"
    if share in (0, 1):
        return f"{share:.0%}"
    percent = share * 100
    for decimals in range(1, MOST_DECIMALS + 1):
        shown = round(percent, decimals)
        flatters = shown % 1 == 0 and shown > percent + 1e-10
        if 0 < shown < 100 and not flatters:
            return f"{percent:.{decimals}f}%"
    step = 10.0**-MOST_DECIMALS
    return f"{max(shown - step, step):.{MOST_DECIMALS}f}%"


def format_travel(value: float | None, unit: str) -> str:
    """A distance in `m` or a time in `min`."""
    if value is None:
        return "n/a"
    if value == float("inf"):
        return "unreachable"
    if unit == "min":
        return f"{value:,.1f} min"
    if value < 999.5:
        return f"{value:.0f} m"
    return f"{value / 1000:,.{2 if value < 9995 else 1}f} km"


def format_weight(weight: float) -> str:
    return f"{weight:,.0f}" if weight % 1 == 0 or weight >= 1000 else f"{weight:.4g}"


def format_amount(amount: float) -> str:
    """Money or a capacity, in full."""
    return f"{amount:,.12g}"


def spaced(quantity: object) -> str:
    """`8km` as it is written in a sentence."""
    return re.sub(r"(?<=[\d.])(?=[a-z])", " ", str(quantity))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], total: int | None = None) -> str:
    """`A, B and C`, or `A, B and 7 more` when they are the first of `total`."""
    if total is not None and total > len(names):
        names = [*names, f"{total - len(names):,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def travel_noun(unit: str) -> str:
    return "time" if unit == "min" else "distance"
