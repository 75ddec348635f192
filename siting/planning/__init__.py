"""From a study to a result: pick the solver, choose the number of units, measure."""
