"""LightGBM's OpenCL learner reaches the same training loss as its CPU learner."""

import sys
from functools import partial
from importlib.metadata import version

from harness import PROGRAMS_DIRECTORY, main, run

main(
    f"LightGBM {version('lightgbm')}",
    {"classifier": partial(run, sys.executable, PROGRAMS_DIRECTORY / "gradient_boosting.py", "20000", "3")},
)
