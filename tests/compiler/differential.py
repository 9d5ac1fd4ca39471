"""Random programs give the interpreter's values, or are handed over.

`python -m tests.compiler.differential N [FIRST]` tries N programs. Each one's number is its seed.
"""

import random
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

from playout.compiler.reasons import FIRST_UNSUPPORTED, RAISED
from tests.compiler.cases import Cases
from tests.compiler.programs import INPUTS, PRELUDE, program

TOGETHER = 20  # programs in one compiled file
TRIALS = 40  # of each program


def try_programs(folder, seeds):
    """Gives a count of how the trials ended, and an account of each program's first fault."""
    chances = [random.Random(seed) for seed in seeds]
    has_arrays = seeds[0] // TOGETHER % 3 == 2  # as one program's arrays make all compile slowly
    bodies = [program(chance, has_arrays) for chance in chances]
    cases, counts, faults = Cases(folder, PRELUDE, bodies, INPUTS), Counter(), {}
    for number, (seed, chance, body) in enumerate(zip(seeds, chances, bodies, strict=True)):
        for _ in range(TRIALS):
            values = {name: chance.choice(options) for name, options in INPUTS.items()}
            outcome = cases.play(number, **values)
            raises = isinstance(outcome.interpreted, Exception)
            counts["finished" if not outcome.reason else "raised" if raises else "handed over"] += 1
            if not outcome.is_right or FIRST_UNSUPPORTED <= outcome.reason < RAISED:
                faults.setdefault(seed, f"program {seed}:\n{body}\nwith {values}: {outcome}")
    return counts, list(faults.values())


def main(count, first=0):
    warnings.simplefilter("ignore")
    seeds, totals = range(first, first + count), Counter()
    with tempfile.TemporaryDirectory() as folder:
        for start in range(0, count, TOGETHER):
            some = seeds[start : start + TOGETHER]
            counts, faults = try_programs(Path(folder), some)
            totals.update(counts, programs=len(some), faults=len(faults))
            print(*faults, dict(totals), sep="\n\n", flush=True)
    return bool(totals["faults"])


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
