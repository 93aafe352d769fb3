"""pyopencl's own test suite, which comes in its source distribution."""

import sys
import tarfile
from functools import partial
from importlib.metadata import version
from pathlib import Path

from harness import create_empty_directory, main, run

VERSION = version("pyopencl")
SOURCES = Path(f"pyopencl-{VERSION}")


def check(file: Path) -> str:
    # That test reads an attribute that pyopencl's own images no longer have.
    options = ["-q", "--tb=line", "-k", "not test_get_info"]
    output = run(sys.executable, "-m", "pytest", *options, file, PYOPENCL_TEST="0:0", XDG_CACHE_HOME=create_empty_directory())
    return output.splitlines()[-1]


if not SOURCES.exists():
    run(sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", "pyopencl", f"pyopencl=={VERSION}")
    with tarfile.open(f"{SOURCES}.tar.gz") as archive:
        archive.extractall(members=[member for member in archive if member.name.startswith(f"{SOURCES}/test/")])
main(f"pyopencl {VERSION}", {file.stem: partial(check, file) for file in sorted(SOURCES.glob("test/test_*.py"))})
