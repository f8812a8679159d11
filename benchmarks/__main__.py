"""Time Tercet beside its peers, in one run: `python -m benchmarks [SUITE] [--only CASE]...`."""

import argparse
import subprocess
import sys
from importlib import import_module

SUITES = [
    *("trees", "ensembles", "svm", "network"),
    *("accuracy", "comparison", "explaining", "exports", "methods", "commands"),
]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("suite", nargs="?", choices=SUITES, help="default: all of them")
parser.add_argument("--only", action="append", default=[], help="cases whose name contains this")
arguments = parser.parse_args()

if arguments.suite:
    import_module(f"benchmarks.{arguments.suite}").run(
        lambda case: not arguments.only or any(part in case for part in arguments.only)
    )
else:
    # A process a suite, so that one suite's peers leave no spinning threads behind for the next.
    for suite in SUITES:
        subprocess.run([sys.executable, "-m", "benchmarks", suite, *sys.argv[1:]], check=True)
