"""LuxCore's OpenCL path tracer renders the same picture as its CPU path tracer."""

import atexit
import os
import time

import numpy as np
import pyopencl
from harness import create_empty_directory, main

# LuxCore exports LLVM's symbols, which crash lavapipe's LLVM if they are loaded before it.
pyopencl.get_platforms()[0].get_devices()
import pyluxcore

SIZE = 64
TILE_SIZE = 8
SAMPLE_COUNT = 256
SCENE = """
scene.camera.lookat.orig = 0 -4 2
scene.camera.lookat.target = 0 0 0.4
scene.lights.sky.type = constantinfinite
scene.lights.sky.color = 0.3 0.3 0.4
scene.lights.lamp.type = point
scene.lights.lamp.position = 2 -2 3
scene.lights.lamp.gain = 10 10 10
scene.textures.squares.type = checkerboard3d
scene.textures.squares.texture1 = 0.8 0.2 0.1
scene.textures.squares.texture2 = 0.1 0.6 0.8
scene.textures.squares.mapping.type = globalmapping3d
scene.materials.floor.type = matte
scene.materials.floor.kd = squares
scene.materials.pyramid.type = glossy2
scene.materials.pyramid.kd = 0.2 0.7 0.2
scene.objects.floor.material = floor
scene.objects.floor.vertices = -3 -3 0.1  3 -3 0.1  3 3 0.1  -3 3 0.1
scene.objects.floor.faces = 0 1 2  0 2 3
scene.objects.pyramid.material = pyramid
scene.objects.pyramid.vertices = -1 0 0  0.2 -1 0  1 0.5 0  0 0 1.5
scene.objects.pyramid.faces = 0 1 3  1 2 3  2 0 3
"""
CONFIGURATION = f"""
film.width = {SIZE}
film.height = {SIZE}
film.hw.enable = 0
batch.haltspp = {SAMPLE_COUNT}
opencl.cpu.use = 1
opencl.gpu.use = 1
opencl.native.threads.count = 0
opencl.task.count = 8192
"""


def parse_properties(text: str) -> pyluxcore.Properties:
    properties = pyluxcore.Properties()
    properties.SetFromString(text)
    return properties


def select_opencl_devices() -> str:
    """LuxCore prefers its own CUDA back end where there is one."""
    devices = pyluxcore.GetOpenCLDeviceDescs()
    types = [devices.Get(f"{name}.type").GetString() for name in devices.GetAllUniqueSubNames("opencl.device")]
    return "".join(str(int(name.startswith("OPENCL"))) for name in types)


def render(engine: str) -> np.ndarray:
    """Returns the mean color of each tile, which has little noise."""
    scene = pyluxcore.Scene()
    scene.Parse(parse_properties(SCENE))
    choices = f'renderengine.type = {engine}\nopencl.devices.select = "{select_opencl_devices()}"'
    configuration = pyluxcore.RenderConfig(parse_properties(CONFIGURATION + choices), scene)
    session = pyluxcore.RenderSession(configuration)
    session.Start()
    while not session.HasDone():
        time.sleep(0.2)
        session.UpdateStats()
    session.Stop()
    pixels = np.zeros(3 * SIZE * SIZE, np.float32)
    session.GetFilm().GetOutputFloat(pyluxcore.FilmOutputType.RGB, pixels)
    return pixels.reshape(SIZE // TILE_SIZE, TILE_SIZE, SIZE // TILE_SIZE, TILE_SIZE, 3).mean(axis=(1, 3))


def check_scene() -> str:
    actual, expected = render("PATHOCL"), render("PATHCPU")
    error = np.linalg.norm(actual - expected) / np.linalg.norm(expected)
    assert error < 0.02, f"the pictures differ by {error:.3f}"
    return f"relative difference {error:.4f}"


os.environ["HOME"] = create_empty_directory()
pyluxcore.Init(lambda message: None)
# LuxCore would otherwise release its handler after Python has shut down.
atexit.register(pyluxcore.SetLogHandler, None)
main(f"LuxCore {pyluxcore.Version()}", {"scene": check_scene})
