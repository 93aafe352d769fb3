"""VkFFT's transforms match numpy's."""

import os
from functools import partial
from importlib.metadata import version

os.environ["PYOPENCL_NO_CACHE"] = "1"

import numpy as np
import pyopencl as cl
import pyopencl.array
from harness import main
from pyvkfft.fft import fftn, ifftn

QUEUE = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
SHAPES = {"1D": (1024,), "1D mixed radix": (2310,), "1D prime": (1009,), "2D": (96, 128), "3D": (16, 24, 32)}
TOLERANCES = {"complex64": 1e-5, "complex128": 1e-13}


def check(shape: tuple[int, ...], kind: str) -> None:
    random = np.random.default_rng(1)
    signal = (random.standard_normal(shape) + 1j * random.standard_normal(shape)).astype(kind)
    spectrum = fftn(cl.array.to_device(QUEUE, signal))
    for found, expected in (spectrum.get(), np.fft.fftn(signal)), (ifftn(spectrum).get(), signal):
        error = np.linalg.norm(found - expected) / np.linalg.norm(expected)
        assert error < TOLERANCES[kind], f"the relative error is {error}"


main(
    f"pyvkfft {version('pyvkfft')}",
    {f"{name}, {kind}": partial(check, SHAPES[name], kind) for name in SHAPES for kind in TOLERANCES},
)
