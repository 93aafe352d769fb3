"""Halide pipelines that are scheduled for OpenCL match numpy."""

from functools import partial
from importlib.metadata import version

import halide as hl
import numpy as np
from harness import main

TARGET = hl.get_host_target().with_feature(hl.TargetFeature.OpenCL)
TARGET = TARGET.with_feature(hl.TargetFeature.CLDoubles).with_feature(hl.TargetFeature.CLAtomics64)
RANDOM = np.random.default_rng(1)


def check_blur() -> None:
    pixels = RANDOM.random((130, 130), np.float32)
    image, rows, blurred = hl.Buffer(pixels), hl.Func(), hl.Func()
    x, y, outer_x, outer_y, inner_x, inner_y = (hl.Var() for _ in range(6))
    rows[x, y] = image[x, y] + image[x + 1, y] + image[x + 2, y]
    blurred[x, y] = rows[x, y] + rows[x, y + 1] + rows[x, y + 2]
    blurred.gpu_tile(x, y, outer_x, outer_y, inner_x, inner_y, 16, 8)
    rows.compute_at(blurred, outer_x).gpu_threads(x, y)
    actual = blurred.realize([128, 128], TARGET)
    actual.copy_to_host()
    expected = np.lib.stride_tricks.sliding_window_view(pixels, (3, 3)).sum(axis=(2, 3))
    np.testing.assert_allclose(np.asarray(actual), expected, rtol=1e-6)


def check_histogram(element_type: hl.Type) -> None:
    values = RANDOM.integers(0, 16, 4096, np.int32)
    samples, histogram, bucket, domain = hl.Buffer(values), hl.Func(), hl.Var(), hl.RDom([(0, len(values))])
    histogram[bucket] = hl.cast(element_type, 0)
    histogram[hl.clamp(samples[domain.x], 0, 15)] += hl.cast(element_type, 3)
    block, thread = hl.RVar(), hl.RVar()
    histogram.update().atomic().split(domain.x, block, thread, 64).gpu_blocks(block).gpu_threads(thread)
    actual = histogram.realize([16], TARGET)
    actual.copy_to_host()
    np.testing.assert_array_equal(np.asarray(actual), 3 * np.bincount(values))


TYPES = {"int32": hl.Int(32), "int64": hl.Int(64), "float32": hl.Float(32), "float64": hl.Float(64)}
main(
    f"Halide {version('halide')}",
    {"blur": check_blur} | {f"histogram of {name}": partial(check_histogram, TYPES[name]) for name in TYPES},
)
