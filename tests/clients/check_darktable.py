"""darktable builds all its programs, and exports the same picture through OpenCL as on the CPU."""

import math
import os
import re
import struct
from pathlib import Path

from harness import compile_to_spirv, get_debian_version, create_empty_directory, main, run

SOURCES = Path("/usr/share/darktable/kernels")
PROGRAMS = re.findall(r"^(\S+\.cl)\s", (SOURCES / "programs.conf").read_text(), re.M)
WIDTH, HEIGHT = 384, 256
# Left out of the comparison: darktable's CPU code and kernels treat edges differently.
BORDER = 16
# darktable passes over a device that says it is a CPU.
os.environ["VULCL_DEVICE_TYPE"] = "gpu"
HOME = create_empty_directory()
DIRECTORY_OPTIONS = ["--configdir", f"{HOME}/config", "--cachedir", f"{HOME}/cache"]
# Modules that a new picture does not get, with their parameters as darktable stores them.
MODULES = [
    ("exposure", 6, struct.pack("<iffffi", 0, 0.0, 0.4, 50.0, -4.0, 0)),
    ("sharpen", 1, struct.pack("<fff", 2.0, 0.8, 0.5)),
    ("bilat", 3, struct.pack("<iffff", 1, 0.5, 0.5, 0.4, 0.5)),
    ("velvia", 2, struct.pack("<ff", 40.0, 1.0)),
    ("vibrance", 2, struct.pack("<f", 30.0)),
]


def build_programs() -> str:
    output = run("darktable-cltest", *DIRECTORY_OPTIONS)
    assert "FINALLY: opencl is AVAILABLE" in output, output[-3000:]
    built = len(list(Path(HOME, "cache").glob("*/*.cl.bin")))
    assert built == len(PROGRAMS), f"{built} of {len(PROGRAMS)} programs were built"
    return f"{built} programs"


def compile_kernels() -> str:
    counts = (compile_to_spirv(SOURCES / name, "-w", "-cl-fast-relaxed-math", f"-I{SOURCES}") for name in PROGRAMS)
    return f"{sum(counts)} kernels"


def write_image() -> None:
    pixels = bytes(
        round(127 + 100 * math.sin(x / (9 + 7 * channel)) * math.cos(y / 13) + 20 * (x // 32 + y // 32 & 1))
        for y in range(HEIGHT)
        for x in range(WIDTH)
        for channel in range(3)
    )
    Path("in.ppm").write_bytes(b"P6\n%d %d\n255\n" % (WIDTH, HEIGHT) + pixels)
    history = "".join(
        f'<rdf:li darktable:num="{index}" darktable:operation="{name}" darktable:enabled="1" '
        f'darktable:modversion="{version}" darktable:params="{parameters.hex()}" '
        'darktable:multi_name="" darktable:multi_priority="0"/>'
        for index, (name, version, parameters) in enumerate(MODULES)
    )
    Path("edits.xmp").write_text(
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:darktable="http://darktable.sf.net/" darktable:xmp_version="4" '
        f'darktable:history_end="{len(MODULES)}" darktable:iop_order_version="2">'
        f"<darktable:history><rdf:Seq>{history}</rdf:Seq></darktable:history>"
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    )


def export(*options: str) -> tuple[str, list[int]]:
    picture = Path("out.ppm")
    picture.unlink(missing_ok=True)
    log = run("darktable-cli", "in.ppm", "edits.xmp", picture, "--core", *DIRECTORY_OPTIONS, *options)
    count = 3 * WIDTH * HEIGHT
    values = struct.unpack(f">{count}H", picture.read_bytes()[-2 * count :])
    rows = (values[3 * y * WIDTH : 3 * (y + 1) * WIDTH] for y in range(BORDER, HEIGHT - BORDER))
    return log, [value for row in rows for value in row[3 * BORDER : -3 * BORDER]]


def compare_exports() -> str:
    write_image()
    log, found = export("--conf", "opencl=TRUE", "-d", "perf", "-d", "opencl")
    on_device = re.findall(r"processed `(.+?)' on GPU", log)
    assert len(on_device) > len(MODULES) and "on CPU" not in log, f"{on_device} ran in OpenCL\n{log[-3000:]}"
    _, expected = export("--disable-opencl")
    error = math.sqrt(sum((a - b) ** 2 for a, b in zip(found, expected)) / len(found)) / 65535
    assert error < 0.0005, f"the exports differ by {error:.4f} (root mean square)"
    return f"{len(on_device)} modules in OpenCL, root mean square difference {error:.6f}"


main(
    f"darktable {get_debian_version('darktable')}",
    {"programs": build_programs, "kernels": compile_kernels, "export": compare_exports},
)
