"""Linear and integer programs through HiGHS: repeatable, interruptible, with honest bounds."""

from dataclasses import dataclass

import highspy
import numpy as np
from scipy.sparse import csr_array

from siting.model.arrays import Floats, Ints
from siting.solvers.effort import Effort

_NO_LIMIT = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Answer:
    values: Floats | None  # None if no feasible point was found
    bound: float  # up to HiGHS's tolerances; infinite if infeasible, -inf if nothing is known
    duals: Floats  # of the rows; meaningful for a linear program only
    iterations: int


class Program:
    """Minimise `cost @ x` for `0 <= x <= upper`. It may grow, and is then solved warm."""

    def __init__(self, cost: Floats, upper: Floats | float = 1.0) -> None:
        self.highs = highspy.Highs()
        self.highs.HandleUserInterrupt = True
        self.integer = False
        self.configure(output_flag=False, threads=1, mip_rel_gap=0.0)
        count = len(cost)
        self.highs.addVars(count, np.zeros(count), np.full(count, upper, float))
        self.highs.changeColsCost(count, np.arange(count, dtype=np.int32), cost)

    def configure(self, **options: bool | int | float | str) -> None:
        for name, value in options.items():
            self.highs.setOptionValue(name, value)

    def add_rows(
        self, rows: csr_array, lower: Floats | float = -np.inf, upper: Floats | float = np.inf
    ) -> None:
        count = rows.shape[0]
        limits = (np.full(count, limit, float) for limit in (lower, upper))
        self.highs.addRows(count, *limits, rows.nnz, rows.indptr, rows.indices, rows.data)

    def require_whole(self, columns: Ints) -> None:
        self.integer = True
        whole = np.ones(len(columns), np.uint8)
        self.highs.changeColsIntegrality(len(columns), columns.astype(np.int32), whole)

    def solve(
        self,
        effort: Effort,
        start: Floats | None = None,
        nodes: int = _NO_LIMIT,
        iterations: int = _NO_LIMIT,
    ) -> Answer:
        highs = self.highs
        self.configure(mip_max_nodes=nodes, simplex_iteration_limit=iterations)
        if start is not None:
            highs.setSolution(len(start), np.arange(len(start), dtype=np.int32), start)
        highs.startSolve()
        try:
            while not highs.wait(0.05)[0]:
                if effort.expired:
                    highs.cancelSolve()
        except KeyboardInterrupt:
            highs.cancelSolve()
            raise
        info, solution, status = highs.getInfo(), highs.getSolution(), highs.getModelStatus()
        if status == highspy.HighsModelStatus.kInfeasible:
            bound = np.inf
        elif self.integer:
            bound = info.mip_dual_bound if info.valid else -np.inf
        else:
            optimal = status == highspy.HighsModelStatus.kOptimal
            bound = info.objective_function_value if optimal else -np.inf
        feasible = info.primal_solution_status == highspy.kSolutionStatusFeasible
        values = np.array(solution.col_value) if feasible else None
        return Answer(values, bound, np.array(solution.row_dual), info.simplex_iteration_count)
