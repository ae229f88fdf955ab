"""Workloads for run.py: transforms on each side of every switch of route, random numbers and convolution.

python run.py --workloads sweep_fft.py --libs braze,cupy
"""

import runpy
from pathlib import Path

_yardstick = runpy.run_path(str(Path(__file__).with_name("workloads.py")))
WORKLOADS, add = _yardstick["WORKLOADS"], _yardstick["add"]
WORKLOADS.clear()
DTYPES = {"f4": "float32", "f8": "float64", "c8": "complex64", "c16": "complex128"}


def transform(name: str, shape: tuple[int, ...], dtype: str, **options: int) -> None:
    label = "_".join([name, "x".join(map(str, shape)), dtype, *(f"{key}{value}" for key, value in options.items())])
    add(name, label, lambda xp, a: getattr(xp.fft, name)(a, **options), (shape, DTYPES[dtype]))


for length in 8, 16, 128, 1000, 4096, 8192, 16384, 1 << 18, 1 << 19, 1_000_003, 1 << 24:
    transform("fft", ((1 << 24) // length, length), "c8")
for length in 16, 100, 1000, 1080, 3000, 4096, 8192, 10**6, 1 << 23:
    transform("ifft", ((1 << 23) // length, length), "c16")
for length in 64, 1000, 1009, 2300, 4096, 4099, 5000, 100_000:
    transform("fft", (length, (1 << 24) // length), "c8", axis=0)
for shape in (8, 1000, 2000), (400, 100, 400), (256, 256, 256), (20, 10_000, 64):
    transform("fft", shape, "c8", axis=1)
for length in 256, 6000, 16384, 32768:
    transform("rfft", ((1 << 25) // length, length), "f4")
# At powers of two CuPy, which checks the results, lets in imaginary parts of the end bins that NumPy ignores.
for length in 240, 6000, 15_000, 30_000:
    transform("irfft", ((1 << 25) // length, length // 2 + 1), "c8")
for length in 1001, 10_000, 12_345:
    transform("rfft", (length, (1 << 24) // length), "f4", axis=0)
    transform("fft", ((1 << 23) // length, length), "f4")
for length in 31, 37, 961, 1009, 3001, 6007, 12_345:
    transform("fft", ((1 << 23) // length, length), "c8")
    transform("rfft", ((1 << 23) // length, length), "f8")
for length in 720, 773, 1497, 1502, 6470:
    transform("fft", (length, (1 << 23) // length), "c16", axis=0)
    transform("rfft", (length, (1 << 23) // length), "f8", axis=0)
transform("rfft", (5_000_000, 2), "f4", axis=0)
transform("rfftn", (101, 203, 307), "f4")
transform("rfft2", (8192, 8192), "f4")
for length in 4096, 8192:
    transform("rfft", ((1 << 24) // length, length), "f8")
for points in 1000, 1 << 10, 1 << 11, 1 << 17, 1 << 18:
    transform("ifft", (points,), "c16")
transform("fft", (4096, 2048), "f8")
transform("fft", (4096, 3000), "c8", n=4096)
transform("fft", (10**7,), "c8")
transform("fft2", (8, 1080, 1920), "c8")
transform("fftn", (200, 200, 200), "c16")
transform("fft2", (16, 1024, 1024), "c8")
transform("ifft2", (3000, 3000), "c16")
transform("rfft2", (1024, 4096), "f8")
transform("rfft2", (2048, 2048), "f8")
transform("rfft2", (1080, 1921), "f8")
transform("irfft2", (64, 500, 251), "c8")
transform("irfft2", (4096, 2049), "c16")
transform("fftn", (256, 256, 256), "c8")
transform("irfftn", (200, 200, 101), "c16")

for taps in 5, 47, 48, 1000:
    add(
        "convolve",
        f"convolve_{taps}",
        lambda xp, a, v: xp.convolve(a, v),
        ((1 << 22,), "float64"),
        ((taps,), "float64"),
    )
