"""Measure the server: python -m benchmarks.server --data CORPORA [MEASURE ...]"""

import argparse
import signal
from pathlib import Path

from benchmarks.common import print_table
from benchmarks.server import durability, learning, memory, speed

MEASURES = {
    "speed": speed.measure,
    "memory": memory.measure,
    "learning": learning.measure,
    "spam": learning.measure_with_spam,
    "kills": durability.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", help=f"of {', '.join(MEASURES)}; all by default")
    parser.add_argument("--data", type=Path, required=True, help="holds the target corpora")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--seconds", type=int, default=5, help="the length of each load run")
    parser.add_argument("--kills", type=int, default=50)
    options = parser.parse_args()
    if unknown := set(options.measures) - set(MEASURES):
        parser.error(f"there is no measure called {min(unknown)}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Stops the servers too.
    rows = (row for name in options.measures or MEASURES for row in MEASURES[name](options))
    print_table(["Measure", "Result"], rows)


if __name__ == "__main__":
    main()
