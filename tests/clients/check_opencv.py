"""OpenCV's UMat operations match its CPU code, and really run in OpenCL."""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

# A failed kernel raises, where OpenCV would fall back to the CPU.
os.environ |= {
    "OPENCV_OPENCL_DEVICE": ":GPU:0",
    "OPENCV_OPENCL_CACHE_ENABLE": "0",
    "OPENCV_OPENCL_RAISE_ERROR": "1",
    "VULCL_DEVICE_TYPE": "gpu",
    "VULCL_LOG": "trace",
}

import cv2
import numpy as np
from harness import main

RANDOM = np.random.default_rng(1)
cv2.ocl.setUseOpenCL(False)
COLOR = cv2.resize(RANDOM.integers(0, 256, (24, 32, 3), np.uint8), (256, 192), interpolation=cv2.INTER_CUBIC)
GRAY = cv2.cvtColor(COLOR, cv2.COLOR_BGR2GRAY)
FLOAT = GRAY.astype(np.float32) / 255
SQUARE = FLOAT[:, :192].copy()
ROTATION = cv2.getRotationMatrix2D((128, 96), 20, 1.4)
PERSPECTIVE = np.vstack([ROTATION, [2e-4, 1e-4, 1]])
DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))

# The input, the operation, and the difference that rounding explains.
OPERATIONS: dict[str, tuple[np.ndarray, Callable[[Any], Any], float]] = {
    "GaussianBlur": (FLOAT, lambda x: cv2.GaussianBlur(x, (7, 7), 1.5), 1e-5),
    "blur": (COLOR, lambda x: cv2.blur(x, (5, 5)), 1),
    "medianBlur": (GRAY, lambda x: cv2.medianBlur(x, 5), 0),
    "bilateralFilter": (GRAY, lambda x: cv2.bilateralFilter(x, 7, 40, 3), 1),
    "filter2D": (FLOAT, lambda x: cv2.filter2D(x, -1, DISC.astype(np.float32)), 1e-4),
    "Sobel": (GRAY, lambda x: cv2.Sobel(x, cv2.CV_32F, 1, 0), 0),
    "Laplacian": (FLOAT, lambda x: cv2.Laplacian(x, -1, ksize=5), 1e-4),
    "erode": (GRAY, lambda x: cv2.erode(x, DISC), 0),
    "morphologyEx": (COLOR, lambda x: cv2.morphologyEx(x, cv2.MORPH_GRADIENT, DISC), 0),
    "pyrDown": (COLOR, cv2.pyrDown, 1),
    "pyrUp": (GRAY, cv2.pyrUp, 1),
    "resize linear": (COLOR, lambda x: cv2.resize(x, (333, 250)), 1),
    "resize area": (FLOAT, lambda x: cv2.resize(x, (100, 70), interpolation=cv2.INTER_AREA), 1e-4),
    "warpAffine": (FLOAT, lambda x: cv2.warpAffine(x, ROTATION, (256, 192)), 0.01),
    "warpPerspective": (FLOAT, lambda x: cv2.warpPerspective(x, PERSPECTIVE, (256, 192)), 0.01),
    "flip": (COLOR, lambda x: cv2.flip(x, -1), 0),
    "transpose": (FLOAT, cv2.transpose, 0),
    "to gray": (COLOR, lambda x: cv2.cvtColor(x, cv2.COLOR_BGR2GRAY), 1),
    "to HSV": (COLOR, lambda x: cv2.cvtColor(x, cv2.COLOR_BGR2HSV), 1),
    "to Lab": (COLOR, lambda x: cv2.cvtColor(x, cv2.COLOR_BGR2Lab), 1),
    "to I420": (COLOR, lambda x: cv2.cvtColor(x, cv2.COLOR_BGR2YUV_I420), 1),
    "threshold": (GRAY, lambda x: cv2.threshold(x, 120, 255, cv2.THRESH_BINARY)[1], 0),
    "equalizeHist": (GRAY, cv2.equalizeHist, 1),
    "CLAHE": (GRAY, lambda x: cv2.createCLAHE(3.0).apply(x), 1),
    "integral": (GRAY, cv2.integral, 0),
    "dft": (FLOAT, lambda x: cv2.dft(x, flags=cv2.DFT_COMPLEX_OUTPUT), 0.02),
    "gemm": (FLOAT, lambda x: cv2.gemm(SQUARE, x, 0.5, x, 2), 1e-3),
    "gemm, transposed": (FLOAT, lambda x: cv2.gemm(x, x, 0.5, SQUARE, 2, flags=cv2.GEMM_2_T), 1e-3),
    "exp and log": (FLOAT, lambda x: cv2.log(cv2.exp(x)), 1e-5),
    "sumElems": (COLOR, cv2.sumElems, 0),
    "minMaxLoc": (FLOAT, lambda x: cv2.minMaxLoc(x)[:2], 0),
    "Canny": (GRAY, lambda x: cv2.Canny(x, 60, 120), 0),
    "cornerHarris": (GRAY, lambda x: cv2.cornerHarris(x, 3, 3, 0.04), 1e-6),
    "FAST": (GRAY, lambda x: sorted(point.pt for point in cv2.FastFeatureDetector_create(45).detect(x)), 0),
    "matchTemplate": (FLOAT, lambda x: cv2.matchTemplate(x, FLOAT[40:52, 60:72], cv2.TM_CCORR), 1e-3),
}


def run_logged(work: Callable[[], np.ndarray]) -> tuple[np.ndarray, str]:
    """Also returns the driver's log of calls."""
    with tempfile.TemporaryFile("w+") as log:
        saved = os.dup(sys.stderr.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())
        try:
            result = work()
            cv2.ocl.finish()
        finally:
            os.dup2(saved, sys.stderr.fileno())
            os.close(saved)
        log.seek(0)
        return result, log.read()


def check(picture: np.ndarray, operation: Callable[[Any], Any], tolerance: float) -> str:
    def compute(in_opencl: bool) -> np.ndarray:
        cv2.ocl.setUseOpenCL(in_opencl)
        result = operation(cv2.UMat(picture) if in_opencl else picture)
        return np.asarray(result.get() if isinstance(result, cv2.UMat) else result, np.float64)

    found, log = run_logged(lambda: compute(True))
    launches = log.count("clEnqueueNDRangeKernel")
    assert launches > 0, f"no kernel ran\n{log[-1000:]}"
    expected = compute(False)
    assert found.shape == expected.shape, f"the shape is {found.shape}, not {expected.shape}"
    worst = np.abs(found - expected).max()
    assert worst <= tolerance, f"values differ by up to {worst}"
    return f"{launches} launches"


main(f"OpenCV {cv2.__version__}", {name: partial(check, *OPERATIONS[name]) for name in OPERATIONS})
