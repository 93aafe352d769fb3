"""Simulates a box of water with OpenMM's OpenCL platform, and prints the seconds per step.

Arguments: `pme` or `reaction-field`, the molecules along one side, and the number of timed steps.
"""

import itertools
import sys
import time

import numpy as np
import openmm

SPACING_NM = 0.3105
# TIP3P: mass, charge, sigma, epsilon, and position relative to the oxygen.
ATOMS = [
    (15.999, -0.834, 0.31506, 0.6364, (0.0, 0.0, 0.0)),
    (1.008, 0.417, 1.0, 0.0, (0.09572, 0.0, 0.0)),
    (1.008, 0.417, 1.0, 0.0, (-0.02400, 0.09266, 0.0)),
]
METHODS = {"pme": openmm.NonbondedForce.PME, "reaction-field": openmm.NonbondedForce.CutoffPeriodic}


def create_system(method: str, side: int) -> tuple[openmm.System, np.ndarray]:
    system, force = openmm.System(), openmm.NonbondedForce()
    system.setDefaultPeriodicBoxVectors(*(np.eye(3) * side * SPACING_NM))
    force.setNonbondedMethod(METHODS[method])
    force.setCutoffDistance(0.9)
    random, positions = np.random.default_rng(1), []
    for cell in itertools.product(range(side), repeat=3):
        rotation, _ = np.linalg.qr(random.normal(size=(3, 3)))
        first = len(positions)
        for mass, charge, sigma, epsilon, offset in ATOMS:
            system.addParticle(mass)
            force.addParticle(charge, sigma, epsilon)
            positions.append(np.array(cell) * SPACING_NM + rotation @ offset)
        for i, j in itertools.combinations(range(first, first + 3), 2):
            # OpenMM uses its SETTLE kernel only if the two bond lengths are equal.
            system.addConstraint(i, j, round(np.linalg.norm(positions[i] - positions[j]), 5))
            force.addException(i, j, 0, 1, 0)
    system.addForce(force)
    return system, np.array(positions)


def create_context(system: openmm.System, platform: str, positions: np.ndarray) -> openmm.Context:
    integrator = openmm.LangevinMiddleIntegrator(300, 5, 0.001)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName(platform))
    context.setPositions(positions)
    return context


def read_forces(context: openmm.Context) -> np.ndarray:
    forces = context.getState(getForces=True).getForces(asNumpy=True)
    return forces.value_in_unit(forces.unit)


def main(method: str, side: int, step_count: int) -> None:
    system, positions = create_system(method, side)
    context = create_context(system, "OpenCL", positions)
    context.getIntegrator().step(step_count // 2)
    read_forces(context)
    start = time.perf_counter()
    context.getIntegrator().step(step_count)
    actual = read_forces(context)
    seconds = time.perf_counter() - start
    positions = context.getState(getPositions=True).getPositions(asNumpy=True)
    expected = read_forces(create_context(system, "CPU", positions))
    error = np.linalg.norm(actual - expected) / np.linalg.norm(expected)
    assert error < 2e-3, f"the forces differ from the CPU platform's by {error:.1e}"
    print(f"seconds: {seconds / step_count}")


main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
