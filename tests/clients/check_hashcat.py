"""hashcat passes its self-test and recovers a word that is hashed here, without --force."""

import base64
import hashlib
from functools import partial
from pathlib import Path

import bcrypt
from harness import get_debian_version, create_empty_directory, main, run
from passlib.hash import nthash

HOME = create_empty_directory()
WORD = b"lava"
SALT = b"basalt"
PBKDF2 = (base64.b64encode(part).decode() for part in (SALT, hashlib.pbkdf2_hmac("sha256", WORD, SALT, 100)))
HASHES = {
    "MD5": (0, hashlib.md5(WORD).hexdigest()),
    "SHA-256": (1400, hashlib.sha256(WORD).hexdigest()),
    "SHA-512": (1700, hashlib.sha512(WORD).hexdigest()),
    "NTLM": (1000, nthash.hash(WORD)),
    "bcrypt": (3200, bcrypt.hashpw(WORD, bcrypt.gensalt(4)).decode()),
    "PBKDF2-SHA256": (10900, "sha256:100:" + ":".join(PBKDF2)),
}
ONLY_OPENCL = ["--backend-ignore-cuda", "--backend-ignore-hip", "-D", "1,2"]
KERNELS = {"pure": [], "optimized": ["-O"]}
ATTACKS = {"mask": ("3", "la?l?l"), "word list": ("0", "words.txt")}


def check(mode: int, digest: str, flags: list[str], attack: str, candidates: str) -> None:
    arguments = ["--potfile-disable", *ONLY_OPENCL, "-m", str(mode), "-a", attack, *flags]
    output = run("hashcat", *arguments, digest, candidates, XDG_CACHE_HOME=HOME, XDG_DATA_HOME=HOME)
    assert f"{digest}:{WORD.decode()}" in output and "self-test failed" not in output, output[-3000:]


Path("words.txt").write_bytes(b"\n".join([b"ash", b"magma", WORD, b"pumice", b""]))
main(
    f"hashcat {get_debian_version('hashcat')}",
    {
        f"{name}, {kernels}, {attack}": partial(check, *HASHES[name], KERNELS[kernels], *ATTACKS[attack])
        for name in HASHES
        for kernels in KERNELS
        for attack in ATTACKS
    },
)
