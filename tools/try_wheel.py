"""Install a wheel in a new environment, with the oldest dependencies that it allows, and use it.

It runs outside the checkout, and with no programs on the path, so there is no compiler.
"""

import argparse
import re
import subprocess
import tempfile
import tomllib
import venv
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
PROGRAM = """
import importlib, pkgutil, sys
from importlib import resources

import dask, dask.array as da
assert "braze" not in sys.modules
import braze as np

for module in pkgutil.walk_packages(np.__path__, "braze."):
    importlib.import_module(module.name)
assert np.__file__.startswith(sys.prefix)
assert all(resources.files(np).joinpath(name).is_file() for name in ["py.typed", "_core.pyi"])
a = np.cumsum(np.ones((4, 8)), axis=1)
assert np.allclose(np.linalg.svd(a.T @ a)[1][0], 816) and np.allclose(np.fft.fft(a)[0, 0], 36)
with dask.config.set({"array.backend": "braze"}):
    assert isinstance(da.ones(4, chunks=2).cumsum(0).compute(), np.ndarray)
np.show_config()
"""


def oldest_dependencies() -> list[str]:
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    needs = project["dependencies"] + project["optional-dependencies"]["dask"]
    return [re.sub(r">=([\d.]+).*", r"==\1", need) for need in needs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    wheel = parser.parse_args().wheel.resolve()
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True)
        python = Path(folder, "bin", "python")
        subprocess.run([python, "-m", "pip", "install", "--quiet", wheel, *oldest_dependencies()], check=True)
        settings = {"PATH": "", "BRAZE_DEVICE": "cpu", "HOME": folder}
        subprocess.run([python, "-c", PROGRAM], cwd=folder, env=settings, check=True)


if __name__ == "__main__":
    main()
