"""Install the CUDA libraries that this machine's GPU needs, if they are missing. Does nothing without a GPU."""

import argparse
import subprocess
import sys
from pathlib import Path

from braze import CudaError, _core, _libraries

PROJECT = Path(__file__).resolve().parent.parent


def has_libraries(driver: int) -> bool:
    try:
        for library in "nvrtc", "cublas", "cufft", "cusolver":
            _libraries.locate(library, driver)
    except CudaError:
        return False
    return True


def pip_arguments(driver: int, architecture: int, peers: bool) -> list[str]:
    """What to install. CUDA 13 needs a driver of its own generation, and Turing or a later card."""
    cuda = 13 if driver >= 13000 and architecture >= 75 else 12
    arguments = [] if has_libraries(driver) else ["--editable", f"{PROJECT}[cuda{cuda}]"]
    return [*arguments, f"cupy-cuda{cuda}x", "torch", f"jax[cuda{cuda}]"] if peers else arguments


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", action="store_true", help="also install CuPy, PyTorch and JAX, for the benchmark")
    options = parser.parse_args()
    try:
        gpus = _core.gpus()
    except CudaError as error:  # no package mends a driver, and the cpu device still works
        print(error, file=sys.stderr)
        gpus = []
    if not gpus:
        sys.exit("The benchmark needs an NVIDIA GPU, and this machine shows none." if options.peers else 0)
    if arguments := pip_arguments(gpus[0]["driver"], gpus[0]["architecture"], options.peers):
        print(f"For the {gpus[0]['name']}: pip install", *arguments, flush=True)
        sys.exit(subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *arguments]).returncode)


if __name__ == "__main__":
    main()
