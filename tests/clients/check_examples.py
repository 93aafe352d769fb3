"""The examples on pyopencl and on the `opencl3` crate. `cargo xtask demo` runs the one in C."""

import sys

from harness import CLIENTS_DIRECTORY, main, run, run_crate

EXAMPLES = CLIENTS_DIRECTORY.parent.parent / "examples"

main(
    "examples",
    {
        "python": lambda: run(sys.executable, EXAMPLES / "python/histogram.py", PYOPENCL_NO_CACHE="1"),
        "rust": lambda: run_crate(EXAMPLES / "rust"),
    },
)
