"""Arrays in, arrays out: one algorithm a file."""
