"""What every travel model offers to the solvers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from siting.model.arrays import Floats, Ints
from siting.model.places import Accidents, Sites

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Places as a travel model holds them: a 2-D array with a row per place, so that they can be
# picked, joined and compared with numpy. Equal rows cost the same to reach.
Spots = Floats


class Travel(Protocol):
    """Costs from sites to accidents in `unit`, delay included, infinite where there is no way."""

    @property
    def unit(self) -> str:
        """`m` or `min`."""

    @property
    def description(self) -> str:
        """How travel is measured, in a sentence for the report."""

    def locate_sites(self, sites: Sites) -> Spots: ...

    def locate_accidents(self, accidents: Accidents) -> Spots: ...

    def nearest(self, sites: Spots, accidents: Spots, count: int = 1) -> tuple[Ints, Floats]:
        """Each accident's `count` nearest sites and their costs, as two (accidents, count) arrays.

        Ties go to the lower-numbered site. Where sites run out, -1 and infinity fill the row.
        """

    def count_within(self, sites: Spots, accidents: Spots, limit: float) -> Ints:
        """How many sites are within `limit` of each accident, without storing the pairs."""

    def within(self, sites: Spots, accidents: Spots, limit: float) -> csr_array:
        """Costs up to and including `limit`, a row per accident. A cost of 0 is stored too."""

    def table(self, sites: Spots, accidents: Spots) -> Floats:
        """Every cost, as an (accidents, sites) array."""
