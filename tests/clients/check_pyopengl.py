"""pyopencl shares PyOpenGL's buffers and textures, on a headless EGL context."""

import ctypes
import os
from importlib.metadata import version

os.environ |= {"PYOPENCL_NO_CACHE": "1", "PYOPENGL_PLATFORM": "egl", "EGL_PLATFORM": "surfaceless"}

import numpy as np
import pyopencl as cl

PLATFORM = cl.get_platforms()[0]
DEVICES = PLATFORM.get_devices()[:1]

from harness import main
from OpenGL import EGL, GL

SOURCE = """
kernel void square(global float *values) { values[get_global_id(0)] *= values[get_global_id(0)]; }
kernel void invert(read_only image2d_t source, write_only image2d_t destination) {
    int2 position = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(destination, position, 1 - read_imagef(source, position));
}
"""


def create_shared_context() -> cl.Context:
    display = EGL.eglGetDisplay(EGL.EGL_DEFAULT_DISPLAY)
    EGL.eglInitialize(display, None, None)
    EGL.eglBindAPI(EGL.EGL_OPENGL_API)
    context = EGL.eglCreateContext(display, EGL.EGLConfig(), EGL.EGL_NO_CONTEXT, None)
    EGL.eglMakeCurrent(display, EGL.EGL_NO_SURFACE, EGL.EGL_NO_SURFACE, context)
    names = cl.context_properties
    properties = [
        (names.PLATFORM, PLATFORM),
        (names.GL_CONTEXT_KHR, ctypes.cast(context, ctypes.c_void_p)),
        (names.EGL_DISPLAY_KHR, ctypes.cast(display, ctypes.c_void_p)),
    ]
    return cl.Context(DEVICES, properties)


CONTEXT = create_shared_context()
QUEUE = cl.CommandQueue(CONTEXT)
PROGRAM = cl.Program(CONTEXT, SOURCE).build()


def run_on_shared(name: str, size: tuple[int, ...], objects: list[cl.MemoryObject]) -> None:
    cl.enqueue_acquire_gl_objects(QUEUE, objects)
    cl.Kernel(PROGRAM, name)(QUEUE, size, None, *objects)
    cl.enqueue_release_gl_objects(QUEUE, objects)


def check_buffer() -> None:
    values = np.arange(1000, dtype=np.float32)
    buffer = int(GL.glGenBuffers(1))
    GL.glBindBuffer(GL.GL_ARRAY_BUFFER, buffer)
    GL.glBufferData(GL.GL_ARRAY_BUFFER, values, GL.GL_DYNAMIC_DRAW)
    run_on_shared("square", values.shape, [cl.GLBuffer(CONTEXT, cl.mem_flags.READ_WRITE, buffer)])
    actual = GL.glGetBufferSubData(GL.GL_ARRAY_BUFFER, 0, values.nbytes)
    np.testing.assert_array_equal(np.frombuffer(actual, np.float32), values * values)


def share_texture(pixels: np.ndarray, flags: int) -> cl.MemoryObject:
    texture, (height, width, _) = int(GL.glGenTextures(1)), pixels.shape
    GL.glBindTexture(GL.GL_TEXTURE_2D, texture)
    GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR)
    GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA, width, height, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, pixels)
    return cl.GLTexture(CONTEXT, flags, GL.GL_TEXTURE_2D, 0, texture, 2)


def check_texture() -> None:
    pixels = np.random.default_rng(1).integers(0, 256, (90, 160, 4), np.uint8)
    source = share_texture(pixels, cl.mem_flags.READ_ONLY)
    destination = share_texture(np.zeros_like(pixels), cl.mem_flags.WRITE_ONLY)
    run_on_shared("invert", (160, 90), [source, destination])
    actual = GL.glGetTexImage(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
    np.testing.assert_array_equal(np.frombuffer(actual, np.uint8), 255 - pixels.ravel())


main(f"PyOpenGL {version('PyOpenGL')}", {"buffer": check_buffer, "texture": check_texture})
