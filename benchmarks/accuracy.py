"""Print the tables of docs/evidence/accuracy.md from the real sets in TRUTHCAST_DATA.

Run `python benchmarks/accuracy.py`, with `chances` or `numbers` after it for one half.
"""

import sys

import accuracy_chances
import accuracy_numbers
from timing import real_data

from truthcast._runtime.compiled import compiling

HALVES = {"chances": accuracy_chances.print_tables, "numbers": accuracy_numbers.print_tables}

if __name__ == "__main__":
    folder = real_data()
    if folder is None:
        sys.exit("Set TRUTHCAST_DATA to the folder of real forecast sets.")
    with compiling(True):
        for half in sys.argv[1:] or HALVES:
            HALVES[half](folder)
