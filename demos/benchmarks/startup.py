"""Time starting up, each case in a fresh process, and check that a long loop keeps its memory flat."""

import os
import subprocess
import sys
import tempfile
import time

IMPORT = """
import time, numpy
start = time.perf_counter()
import braze
print(f"{time.perf_counter() - start:.3f} s beyond NumPy; driver loaded:", "libcuda" in open("/proc/self/maps").read())
"""

FIRST_RESULT = "import braze as np; print(float((np.arange(1000.0) * 2).sum()), 'on', np.Device())"

EXPRESSIONS = """
import itertools, braze as np
x = np.linspace(0.1, 0.9, 1000)
functions = [np.sin, np.cos, np.exp, np.log, np.sqrt, np.tanh, np.abs, np.arctan, np.floor, np.square]
for f, g in itertools.product(functions, repeat=2):
    float((f(x) * 2 + g(x)).sum())
print(np._core.statistics()["compiles"], "compiled")
"""

LONG_LOOP = """
import resource, braze as np
def use():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, np._core.statistics()["peak_bytes"] // 1024
x = np.ones(100)
for step in range(1_000_000):
    x = 0.5 * x + 1
    if step == 100_000:
        early = use()
print("host and device KiB after 100,000 steps", early, "and after 1,000,000", use())
"""


def run(title: str, script: str, cache: str, **variables: str) -> None:
    start = time.perf_counter()
    environment = {**os.environ, "BRAZE_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}  # NVRTC has a cache too
    environment |= variables
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True)
    print(f"{title:32}{time.perf_counter() - start:6.2f} s in all   {done.stdout.strip()}", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        run("import", IMPORT, cache)
        run("import, no bytecode", IMPORT, cache, PYTHONPYCACHEPREFIX=cache, PYTHONDONTWRITEBYTECODE="1")
        run("100 expressions, cold cache", EXPRESSIONS, cache)
        run("100 expressions, warm cache", EXPRESSIONS, cache)
        run("first result, warm cache", FIRST_RESULT, cache)
        run("a million steps", LONG_LOOP, cache)


if __name__ == "__main__":
    main()
