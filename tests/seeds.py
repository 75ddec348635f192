"""The command that runs a random check over a range of seeds."""

import argparse
import sys
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory


def run_seeds(check_for, outcomes, description):
    """`outcomes` gives the things to count in a check that passed."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("first", type=int)
    parser.add_argument("stop", type=int, help="the seed after the last")
    parser.add_argument("--verbose", action="store_true", help="a line for every case")
    arguments, faults, counts = parser.parse_args(), 0, Counter()
    if arguments.stop <= arguments.first:
        parser.error("no seeds: STOP is the seed after the last, not a count")
    warnings.simplefilter("error", RuntimeWarning)

    for seed in range(arguments.first, arguments.stop):
        with TemporaryDirectory() as folder:
            check, started = check_for(seed, Path(folder)), time.process_time()
            try:
                check.run()
            except Exception:
                faults += 1
                print(f"FAULT at seed {seed}: {check}\n{traceback.format_exc(-3)}", flush=True)
                continue
        counts.update(found := outcomes(check))
        if arguments.verbose:
            print(f"{seed}: {time.process_time() - started:.1f} s, {check}, {found}", flush=True)

    for outcome, count in counts.most_common():
        print(f"{count:5} {outcome}")
    print(f"{faults} faults in {time.process_time():,.0f} s of processor time")
    sys.exit(faults > 0)
