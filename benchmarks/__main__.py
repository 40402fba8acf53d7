"""Run the named benchmarks, or those of speed and memory, each in a process of its own."""

import subprocess
import sys

SPEED = [
    "mle",
    "formulas",
    "sampling",
    "descriptors",
    "study",
    "report",
    "report_growth",
    "last_release",
    "raw_outcomes",
    "wide_tables",
    "scoring",
    "entropy",
]
ACCURACY = [
    "reference_fits",
    "mixing",
    "calibration",
    "family_calibration",
    "band_coverage",
    "real_screens",
    "assay_halves",
    "ranking",
    "ranking_coverage",
    "rounds",
    "planted",
    "shared_model",
    "clemons_shapes",
]

if __name__ == "__main__":
    flags = [word for word in sys.argv[1:] if word.startswith("-")]
    groups = {"speed": SPEED, "accuracy": ACCURACY}
    names = [name for word in sys.argv[1:] if word not in flags for name in groups.get(word, [word])] or SPEED
    failed = [
        name
        for name in names
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *flags]).returncode
    ]
    sys.exit(f"These benchmarks failed: {', '.join(failed)}" if failed else 0)
