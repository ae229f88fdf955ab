"""Builds braze._core, with the kernel sources embedded. Everything else is in pyproject.toml."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

KERNELS = sorted(path for path in Path("kernels").rglob("*") if path.is_file())
FLAGS = [
    "-std=gnu11",
    "-O3",
    "-fvisibility=hidden",
    "-fno-strict-aliasing",  # elements are read through whichever type has their size
    "-ffp-contract=off",
    "-fno-math-errno",
]


def kernel_files_header() -> str:
    """C arrays of the name and text of every file that a kernel may include."""
    names = [json.dumps(path.relative_to("kernels").as_posix()) for path in KERNELS]
    texts = ["\n".join(json.dumps(line) for line in path.read_text("ascii").splitlines(True)) for path in KERNELS]
    return "".join(
        f"static const char *const kernel_file_{kind}[] = {{{', '.join(items)}}};\n"
        for kind, items in [("names", names), ("texts", texts)]
    )


class BuildCore(build_ext):
    """Writes the header of kernel sources, and compiles the C files side by side."""

    def build_extension(self, ext: Extension) -> None:
        header = Path(self.build_temp, "kernel_files.h")
        header.parent.mkdir(parents=True, exist_ok=True)
        header.write_text(kernel_files_header())
        ext.include_dirs.append(self.build_temp)
        compile_files = self.compiler.compile

        def compile_each(sources: list[str], **options: object) -> list[str]:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                return list(pool.map(lambda source: compile_files([source], **options)[0], sources))

        self.compiler.compile = compile_each
        super().build_extension(ext)


if __name__ == "__main__":
    setup(
        cmdclass={"build_ext": BuildCore},
        ext_modules=[
            Extension(
                "braze._core",
                sources=sorted(map(str, Path("csrc").rglob("*.c"))),
                depends=sorted(map(str, [*Path("csrc").rglob("*.h"), *KERNELS])),
                include_dirs=["csrc", "kernels", numpy.get_include()],
                libraries=["dl", "m", "pthread"],
                extra_compile_args=FLAGS,
            )
        ],
    )
