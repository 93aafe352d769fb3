"""Boost.Compute's algorithms match the standard library's."""

from harness import CLIENTS_DIRECTORY, get_debian_version, main, run_cpp

main(f"Boost.Compute {get_debian_version('libboost-dev')}", {"algorithms": lambda: run_cpp(CLIENTS_DIRECTORY / "boost_compute.cpp")})
