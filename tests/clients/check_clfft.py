"""clFFT's self-check, in one to three dimensions and both precisions."""

from functools import partial

from harness import get_debian_version, main, run

SHAPES = {
    "1D": "-x 1024",
    "1D mixed radix": "-x 1000 -b 3",
    "1D long": "-x 131072",
    "1D inverse out of place": "-x 512 --inv -o",
    "2D": "-x 128 -y 64",
    "3D": "-x 32 -y 16 -z 8",
}


def check(arguments: list[str]) -> None:
    output = run("clFFT-client", "--all", "-p", "1", *arguments)
    assert "PASS" in output and "FAIL" not in output, output[-3000:]


main(
    f"clFFT {get_debian_version('clfft-client')}",
    {
        f"{name}, {precision}": partial(check, shape.split() + flags)
        for name, shape in SHAPES.items()
        for precision, flags in (("float", []), ("double", ["--double"]))
    },
)
