"""Xsuite tracks particles through a ring of magnets to the same coordinates as on the CPU."""

import math
from importlib.metadata import version

import numpy as np
import xobjects as xo
import xtrack as xt
from harness import main

CELL_COUNT = 8
PARTICLE_COUNT = 1000
TURN_COUNT = 10
COORDINATES = ["x", "px", "y", "py", "zeta", "delta"]


def create_cell() -> list[xt.BeamElement]:
    elements = []
    for sign in (1, -1):
        elements += [
            xt.Quadrupole(length=0.5, k1=0.5 * sign),
            xt.Sextupole(length=0.2, k2=0.1 * sign),
            xt.Drift(length=0.5),
            xt.Bend(length=3, angle=math.pi / CELL_COUNT),
            xt.Drift(length=0.5),
        ]
    return elements


def track(context: xo.context.XContext) -> np.ndarray:
    elements = [element for _ in range(CELL_COUNT) for element in create_cell()]
    line = xt.Line(elements=[*elements, xt.Cavity(voltage=1e5, frequency=2e8), xt.Multipole(knl=[0, 0, 0, 1])])
    line.build_tracker(_context=context, use_prebuilt_kernels=False)
    random = np.random.default_rng(1)
    initial = {name: random.normal(0, 1e-4, PARTICLE_COUNT) for name in COORDINATES}
    particles = xt.Particles(_context=context, p0c=1e10, **initial)
    line.track(particles, num_turns=TURN_COUNT)
    assert (context.nparray_from_context_array(particles.at_turn) == TURN_COUNT).all(), "particles were lost"
    return np.array([context.nparray_from_context_array(getattr(particles, name)) for name in COORDINATES])


def check_ring() -> str:
    actual, expected = track(xo.ContextPyopencl(device="0.0")), track(xo.ContextCpu())
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-10)
    return f"largest difference {np.abs(actual - expected).max():.1e}"


main(f"Xtrack {version('xtrack')}", {"ring": check_ring})
