"""A program on the `ocl` crate, which checks argument types through the driver's argument info."""

from harness import CLIENTS_DIRECTORY, main, run_crate

main("ocl 0.19", {"buffers, events and images": lambda: run_crate(CLIENTS_DIRECTORY / "ocl")})
