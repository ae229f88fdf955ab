"""``%%braze_time``."""

import ast
import time
from typing import Any

from braze import _core
from braze._reports.units import counted, time_text


def _count(name: str) -> int:
    return sum(_core.statistics(device)[name] for device in _core.open_devices())


def time_cell(shell: Any, line: str, cell: str | None = None) -> Any:
    """Run a cell, or the rest of the line, once. Print the time until the devices have finished its work."""
    source = shell.transform_cell(line if cell is None else f"{line}\n{cell}")
    name = shell.compile.cache(source)
    tree = shell.compile.ast_parse(source, name)
    last = tree.body.pop().value if tree.body and isinstance(tree.body[-1], ast.Expr) else ast.Constant(None)
    statements = shell.compile(tree, name, "exec")
    expression = shell.compile(ast.fix_missing_locations(ast.Expression(last)), name, "eval")

    _core.synchronize()
    kernels, compiles, start = _count("kernels"), _count("compiles"), time.perf_counter()
    exec(statements, shell.user_global_ns, shell.user_ns)
    value = eval(expression, shell.user_global_ns, shell.user_ns)
    _core.synchronize()
    seconds = time.perf_counter() - start

    report = f"{time_text(seconds)}, {counted(_count('kernels') - kernels, 'fused kernel')}"
    compiles = _count("compiles") - compiles
    print(report + (f"; {counted(compiles, 'kernel')} had to be compiled or loaded first" if compiles else ""))
    return value
