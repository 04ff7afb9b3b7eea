"""From .csv.gz files to KDIGO, hourly SOFA, Sepsis-3 and the first-day scores, beside a peer that does the same.

python -m benchmarks.concepts DOWNLOAD [PEER_COMMAND...]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.ingest import AKI, decompress, raw_steps, use_fresh_folder
from benchmarks.measure import measure, print_comparison

TARGETS = ["concepts.kdigo", "concepts.hourly_sofa", "concepts.sepsis", "concepts.first_day"]


def main(download: str, *peer: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        use_fresh_folder(Path(scratch), Path(download))
        files = sorted({path for target in TARGETS for path in raw_steps(target).values()})
        sides = {"peer": measure(peer)} if peer else {}
        sides["aki run"] = measure([*AKI, "run", *TARGETS])
        sides["unzipping alone"] = measure(partial(decompress, files))
        print_comparison("Files to concepts", sides)


if __name__ == "__main__":
    main(*sys.argv[1:])
