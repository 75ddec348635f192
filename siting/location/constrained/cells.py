"""Demand aggregated into cells, for capacities where the pairs with every row would be too many.

A site reaches a part of a cell. If a cell's dual is spread evenly over its rows, a site gains just
what it gains from those parts, so duals found here are duals of the whole model, and no radius has
to grow. Only the freedom of the duals within a cell is lost.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, vstack

from siting.geometry.hilbert import hilbert_cells
from siting.location.candidates.continuous import ContinuousSpace
from siting.location.constrained.instance import ModelInstance
from siting.location.constrained.model import alike
from siting.location.coverage.runs import Runs
from siting.model.arrays import Floats

BLOCK_SITES = 4096  # whose parts are worked out at a time


class Cells(ModelInstance):
    """The same instance of one layer, with a row for each cell."""

    def __init__(self, fine: ModelInstance) -> None:
        vars(self).update(vars(fine))
        assert isinstance(fine.space, ContinuousSpace) and fine.rows.load is not None
        rows, load, (radius,) = fine.rows, fine.rows.load, fine.radii
        self.tuning = fine.tuning.in_cells()
        side_m = fine.space.scale_m(fine.points, radius) * fine.tuning.cell_side
        square = hilbert_cells(fine.points.lonlat, side_m)[fine.row_points[0]]
        first, self.cell = alike(square, load > 0)  # a row's part of the dual is that of the load
        size = np.where(load > 0, load, rows.weight)
        self.part = size / np.bincount(self.cell, size)[self.cell]
        self.rows = replace(
            rows, weight=self.summed(rows.weight), group=rows.group[first], least_part=1.0,
            load=self.summed(load),
        )  # fmt: skip
        # A stretch is consecutive rows of one cell.
        heads = np.diff(self.cell, prepend=-1) != 0
        self._stretch, self._ends = heads.cumsum() - 1, np.flatnonzero(np.append(heads, True))
        self._parts_before = np.append(0, self.part.cumsum())

    def summed(self, by_row: Floats) -> Floats:
        return np.bincount(self.cell, by_row).astype(float)

    def spread(self, by_cell: Floats) -> Floats:
        return by_cell[self.cell] * self.part

    def matrix(self, coverage: Runs, layer: int) -> csr_array:
        """The part of each cell that each site reaches."""
        reach = coverage.among(self.row_points[layer])
        blocks = np.array_split(np.arange(len(reach)), len(reach) // BLOCK_SITES + 1)
        return vstack([self._parts(reach.take(block)) for block in blocks], "csr")

    def _parts(self, reach: Runs) -> csr_array:
        first, stop = reach.edges[::2], reach.edges[1::2]
        counts = self._stretch[stop - 1] - self._stretch[first] + 1
        ends = np.append(0, counts.cumsum())
        stretch = np.repeat(self._stretch[first] - ends[:-1], counts) + np.arange(ends[-1])
        begin, end = self._ends[stretch], self._ends[stretch + 1]
        begin[ends[:-1]], end[ends[1:] - 1] = first, stop
        parts = self._parts_before[end] - self._parts_before[begin]
        lists = parts, self.cell[begin].astype(np.int32), ends[reach.starts // 2].astype(np.int32)
        matrix = csr_array(lists, (len(reach), len(self.rows.weight)))
        matrix.sum_duplicates()
        return matrix
