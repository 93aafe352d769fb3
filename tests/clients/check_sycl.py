"""SYCL programs that DPC++ builds, optimized and not, check their own results."""

from functools import cache, partial
from pathlib import Path

from harness import CLIENTS_DIRECTORY, main, run

VERSION = "2025.3"
PREFIX = Path("dpcpp").resolve()
FEATURES = ["buffers", "local_memory", "groups", "reductions", "atomics", "shared_memory", "bundles"]


@cache
def build(level: str) -> Path:
    program = Path(f"sycl{level}").resolve()
    options = ["-fsycl", level, f"-Wl,-rpath,{PREFIX}/lib"]
    run("micromamba", "run", "--prefix", PREFIX, "icpx", *options, CLIENTS_DIRECTORY / "sycl.cpp", "-o", program)
    return program


def check(level: str, feature: str) -> str:
    return run(build(level), feature, SYCL_DEVICE_ALLOWLIST="BackendName:opencl")


if not (PREFIX / "bin/icpx").exists():
    run("micromamba", "create", "--yes", "--channel", "conda-forge", "--prefix", PREFIX, f"dpcpp_linux-64={VERSION}")
main(
    f"DPC++ {VERSION}",
    {f"{feature} {level}": partial(check, level, feature) for level in ["-O2", "-O0"] for feature in FEATURES},
)
