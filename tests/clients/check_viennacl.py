"""ViennaCL multiplies matrices and solves a sparse system."""

from harness import CLIENTS_DIRECTORY, get_debian_version, main, run_cpp

main(f"ViennaCL {get_debian_version('libviennacl-dev')}", {"algebra": lambda: run_cpp(CLIENTS_DIRECTORY / "viennacl.cpp")})
