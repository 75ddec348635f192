"""`plan`, `evaluate` and `compare`: what the command line and Python both call."""
