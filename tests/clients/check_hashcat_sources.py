"""Every kernel of every program that hashcat ships compiles to valid SPIR-V."""

import re
from functools import partial
from pathlib import Path

from harness import compile_to_spirv, get_debian_version, main

SOURCES = Path("/usr/share/hashcat/OpenCL")
INSTRUCTIONS = "ADD ADDC SUB SUBC VADD VADDC VADD_CO VADDC_CO VSUB VSUBB VSUB_CO VSUBB_CO VPERM VADD3 VBFE BFE LOP3"
# What hashcat defines for a GPU of a vendor that it does not know.
DEVICE_MACROS = {
    "KERNEL_STATIC": "1",
    "INCLUDE_PATH": SOURCES,
    "XM2S(x)": "#x",
    "M2S(x)": "XM2S(x)",
    "LOCAL_MEM_TYPE": 1,
    "VENDOR_ID": 1 << 31,
    "DEVICE_TYPE": 4,
    "CUDA_ARCH": 0,
    "VECT_SIZE": 1,
} | {f"HAS_{name}": 0 for name in [*INSTRUCTIONS.split(), "MOV64", "PRMT"]}
# These vary with the hash mode and with the hashes. Each has a value that some mode passes.
HASH_MACROS = {f"DGST_R{index}": index for index in range(4)} | {
    "DGST_ELEM": 4,
    "FIXED_LOCAL_SIZE": 8,
    "FIXED_LOCAL_SIZE_COMP": 8,
    "SCRYPT_N": 1024,
    "SCRYPT_R": 1,
    "SCRYPT_P": 1,
    "SCRYPT_TMTO": 1,
    "SCRYPT_TMP_ELEM": 8,
}


def get_attack_macros(name: str) -> dict[str, int]:
    """`m01400_a3-pure` is mode 1400 under attack 3; a slow hash has no attack in its name."""
    mode, attack = re.match(r"m(\d+)", name), re.search(r"_a(\d)", name)
    kind = int(attack[1]) if attack else 0
    return {
        "KERN_TYPE": int(mode[1]) if mode else 0,
        "ATTACK_EXEC": 11 if attack else 10,
        "ATTACK_KERN": kind,
        "ATTACK_MODE": kind,
    }


def check(source: Path) -> str:
    macros = DEVICE_MACROS | HASH_MACROS | get_attack_macros(source.stem)
    options = [f"-D{name}={value}" for name, value in macros.items()]
    return f"{compile_to_spirv(source, '-w', *options)} kernels"


PROGRAMS = sorted(source for source in SOURCES.glob("*.cl") if not source.name.startswith("inc_"))
main(f"hashcat {get_debian_version('hashcat-data')}", {source.stem: partial(check, source) for source in PROGRAMS})
