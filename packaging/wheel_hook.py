"""Builds the driver with cargo and lays it out in the wheel."""

import json
import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CargoHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        subprocess.run(["cargo", "build", "--release"], cwd=root, check=True)
        built = root / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
        identity = json.loads((root / "icd.json").read_text())
        name, library = identity["name"], identity["library"]
        icd = built / f"{name}-wheel.icd"
        icd.write_text(f"$ORIGIN/{library}\n")

        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")
        # pyopencl's wheel has a loader of its own, which also reads the directory that it is in.
        build_data["force_include"] = {
            str(icd): f"pyopencl/.libs/{name}.icd",
            str(built / library): f"pyopencl/.libs/{library}",
        }
        # The command finds its library in the environment's lib directory.
        build_data["shared_scripts"] = {str(built / name): name}
        build_data["shared_data"] = {str(built / library): f"lib/{library}"}
