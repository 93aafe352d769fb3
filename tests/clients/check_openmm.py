"""OpenMM's forces after a simulation of water match those of its CPU platform."""

import sys
from functools import partial
from importlib.metadata import version

from harness import PROGRAMS_DIRECTORY, main, run

simulate = partial(run, sys.executable, PROGRAMS_DIRECTORY / "molecular_dynamics.py")
main(
    f"OpenMM {version('openmm')}",
    {method: partial(simulate, method, "8", "10") for method in ["reaction-field", "pme"]},
)
