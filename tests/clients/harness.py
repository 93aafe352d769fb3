"""What the client checks share. `cargo xtask clients` runs each in a scratch directory."""

import os
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path

CLIENTS_DIRECTORY = Path(__file__).resolve().parent
PROGRAMS_DIRECTORY = CLIENTS_DIRECTORY.parents[1] / "benches/programs"

Checks = Mapping[str, Callable[[], object]]


def run(*command: str | Path, **variables: str) -> str:
    """Returns all that a program prints, and raises if it fails."""
    result = subprocess.run(
        command,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        timeout=3600,
    )
    assert result.returncode == 0, f"exit status {result.returncode}\n{result.stdout[-3000:]}"
    return result.stdout


def get_debian_version(package: str) -> str:
    return run("dpkg-query", "--show", "--showformat=${source:Upstream-Version}", package)


def create_empty_directory() -> str:
    """Keeps a program from loading the kernels that it saved in an earlier run."""
    return tempfile.mkdtemp(dir=os.getcwd())


def compile_to_spirv(source: Path, *options: str) -> int:
    """Compiles and validates every kernel of a program, which a build does not, and counts them."""
    with tempfile.TemporaryDirectory() as output:
        run(os.environ["VULCL_COMMAND"], "compile", *options, source, "--emit", "spirv", "-o", output)
        shaders = sorted(Path(output).iterdir())
        assert shaders, f"{source} has no kernel"
        for shader in shaders:
            run("spirv-val", "--target-env", "vulkan1.2", shader)
    return len(shaders)


def run_cpp(source: Path) -> str:
    program = Path(source.stem).resolve()
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        run("g++", "-std=c++17", "-w", source, "-o", program, "-lOpenCL", "-pthread")
    return run(program)


def run_crate(directory: Path) -> str:
    manifest = directory / "Cargo.toml"
    return run("cargo", "run", "--quiet", "--manifest-path", manifest, "--target-dir", "target")


def main(title: str, checks: Checks) -> None:
    """Runs the checks that the arguments select. One that returns text has that shown."""
    filters = sys.argv[1:] or [""]
    selected = [name for name in checks if any(part in name for part in filters)]
    passed = 0
    for name in selected:
        start = time.monotonic()
        try:
            result = checks[name]()
        except Exception as error:
            print(f"FAILED {name}:", *traceback.format_exception_only(error))
        else:
            passed += 1
            detail = result.strip() if isinstance(result, str) else ""
            print(f"ok     {name} ({time.monotonic() - start:.1f}s) {detail}")
    print(f"{title}: {passed} of {len(selected)} checks passed")
    sys.exit(0 if 0 < passed == len(selected) else 1)
