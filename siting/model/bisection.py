"""The first number for which something holds, by bisection."""

from bisect import bisect_left
from collections.abc import Callable

from siting.compiled import kernel
from siting.model.arrays import Floats


def first_that(holds: Callable[[int], bool], numbers: range) -> int:
    """One past them all if none does. It doubles and then bisects, so an early one is cheap."""
    low, high = 0, 0
    while high < len(numbers) and not holds(numbers[high]):
        low, high = high + 1, 2 * high + 1
    return numbers.start + bisect_left(numbers, True, low, min(high, len(numbers)), key=holds)


@kernel
def first_from(keys: Floats, key: float) -> int:
    """`np.searchsorted`, which takes seconds longer to compile."""
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return low
