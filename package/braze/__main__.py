"""Run a script or a module in which `import numpy` gives braze. Installed libraries keep NumPy."""

import argparse
import atexit
import os
import runpy
import sys
from types import TracebackType

import braze
from braze._redirect import Redirection, print_summary


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m braze",
        usage="%(prog)s [--include PACKAGE] (SCRIPT | -m MODULE) [ARGUMENT ...]\n       %(prog)s --info",
        description=__doc__,
        allow_abbrev=False,
    )
    parser.add_argument(
        "--include",
        action="extend",
        type=lambda names: names.split(","),
        default=[],
        metavar="PACKAGE",
        help="an installed package that gets braze too; repeat the option, or separate names with commas",
    )
    parser.add_argument("--info", action="store_true", help="print the GPUs, the libraries and what is missing")
    parser.add_argument("-m", action="store_true", dest="is_module", help="run a module, such as pytest or doctest")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="the script or module, and its arguments")
    options = parser.parse_args(arguments)
    if options.info:
        braze.show_config()
        parser.exit()
    if not options.command:
        parser.error("name a script, or a module after -m")
    if not options.is_module and not os.path.exists(options.command[0]):
        parser.error(f"there is no file {options.command[0]!r}")
    return options


def _without_launcher(traceback: TracebackType | None) -> TracebackType | None:
    while traceback is not None and any(traceback.tb_frame.f_globals is own for own in (globals(), vars(runpy))):
        traceback = traceback.tb_next
    return traceback


def main() -> None:
    options = _parse(sys.argv[1:])
    sys.argv[:] = options.command
    target = options.command[0]
    Redirection(options.include, None if options.is_module else target).install()
    atexit.register(print_summary)
    try:
        if options.is_module:
            runpy.run_module(target, run_name="__main__", alter_sys=True)
            return
        if not sys.flags.safe_path:
            sys.path[0] = os.path.dirname(os.path.realpath(target))
        runpy.run_path(target, run_name="__main__")
    except Exception as error:
        error.__traceback__ = _without_launcher(error.__traceback__)
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(1)


if __name__ == "__main__":
    main()
