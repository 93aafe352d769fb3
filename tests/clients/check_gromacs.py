"""GROMACS computes the same energies for a box of water in OpenCL as on the CPU.

It needs sub-groups of 32 and NVIDIA's vendor identity, so it does not run on lavapipe.
"""

import math
import os
import re
import shutil
from functools import partial
from pathlib import Path

from harness import main, run

TOPOLOGY = '#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spce.itp"\n[ system ]\nwater\n[ molecules ]\n'
PARAMETERS = "dt = 0.001\nnsteps = 20\nnstenergy = 20\nnstcalcenergy = 20\nrcoulomb = 0.9\nrvdw = 0.9\n"
ENERGY_TERMS = ["LJ (SR)", "Coulomb (SR)", "Potential", "Kinetic En."]


def simulate(*options: str) -> list[list[float]]:
    """Returns the energy terms of the first and the last step."""
    run("gmx", "-nobackup", "mdrun", "-ntmpi", "1", "-notunepme", *options)
    Path("energy.xvg").unlink(missing_ok=True)
    run("sh", "-c", "gmx energy < terms.txt")
    rows = [line.split()[1:] for line in Path("energy.xvg").read_text().splitlines() if line[0] not in "#@"]
    return [[float(value) for value in row] for row in rows]


def check(method: str, *options: str) -> str:
    Path("topol.top").write_text(TOPOLOGY)
    Path("grompp.mdp").write_text(f"{PARAMETERS}coulombtype = {method}\n")
    Path("terms.txt").write_text("".join(term.replace(" ", "-") + "\n" for term in ENERGY_TERMS))
    run("gmx", "-nobackup", "solvate", "-cs", "spc216", "-box", "5", "-p", "topol.top", "-o", "conf.gro")
    run("gmx", "-nobackup", "grompp", "-maxwarn", "2")
    actual, expected = simulate("-nb", "gpu", *options), simulate("-nb", "cpu")
    assert [len(row) for row in actual] == [len(ENERGY_TERMS)] * 2, actual
    differences = [abs(a / b - 1) for rows in zip(actual, expected) for a, b in zip(*rows)]
    assert all(math.isfinite(d) and d < 1e-4 for d in differences), f"{actual}, and {expected} on the CPU"
    return f"largest relative difference {max(differences):.1e}"


os.environ["OMP_NUM_THREADS"] = "2"
if not shutil.which("gmx"):
    prefix = Path("gromacs").resolve()
    if not prefix.exists():
        run("micromamba", "create", "--yes", "--channel", "conda-forge", "--prefix", prefix, "gromacs=2026.3=nompi_h*")
    os.environ["PATH"] += f":{prefix}/bin"
main(
    "GROMACS " + re.findall(r"GROMACS version:\s*(\S+)", run("gmx", "--version"))[0],
    {
        "reaction field": partial(check, "reaction-field"),
        "PME on the CPU": partial(check, "pme", "-pme", "cpu"),
        "PME in OpenCL": partial(check, "pme", "-pme", "gpu"),
    },
)
