"""Turns labelled operands into a program of views, formulas and matrix products, from their shapes alone."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy

from braze import _core
from braze._routines.products.subscripts import LETTERS, Label, Labels

Lengths = dict[Label, int]
Path = Sequence[Sequence[int]]
_EXHAUSTIVE_OPERANDS = 4


class Step(NamedTuple):
    """Takes the operands at `positions`, which fall, off the list, and appends what `run` makes of them."""

    positions: list[int]
    run: Callable[..., Any]
    is_matmul: bool


def shaped_like(shape: Sequence[int]) -> numpy.ndarray:
    """A NumPy array that takes no memory, for NumPy's search of paths."""
    return numpy.broadcast_to(0.0, shape)


def cheap_path(inputs: Sequence[Labels], output: Labels, lengths: Lengths) -> Path:
    """An order of contraction that takes few multiplications."""
    if len(inputs) <= 2:
        return [range(len(inputs))]
    letters = dict(zip([label for label, length in lengths.items() if length != 1], LETTERS, strict=False))
    if any(label not in letters for labels in inputs for label in labels):
        raise _core.Unsupported(f"more than {len(LETTERS)} axes are longer than one")
    *terms, result = ("".join(letters.get(label, "") for label in labels) for labels in (*inputs, output))
    operands = [shaped_like([lengths[label] for label in labels]) for labels in inputs]
    search = "optimal" if len(inputs) <= _EXHAUSTIVE_OPERANDS else "greedy"
    return numpy.einsum_path(f"{','.join(terms)}->{result}", *operands, optimize=(search, 1 << 62))[0][1:]


def _arrangement(labels: Labels, groups: Sequence[Labels], lengths: Lengths) -> Callable[[Any], Any]:
    """Gives an operand one axis for each group, made of those labels of it that it has, and sums over the rest."""
    wanted = [label for group in groups for label in group if label in labels]
    summed = tuple(axis for axis, label in enumerate(labels) if label not in wanted)
    left = [label for label in labels if label in wanted]
    order = tuple(map(left.index, wanted))
    shape = tuple(math.prod(lengths[label] for label in group if label in labels) for group in groups)
    transposes, reshapes = left != wanted, shape != tuple(lengths[label] for label in wanted)

    def arrange(x: Any) -> Any:
        if summed:
            x = x.sum(summed, x.dtype)
        if transposes:
            x = x.transpose(order)
        return x.reshape(shape) if reshapes else x

    return arrange


def _formula(inputs: Sequence[Labels], kept: Labels, lengths: Lengths) -> tuple[Callable[..., Any], Labels]:
    """A product that broadcasts and then a sum, which fuse."""
    every = [label for labels in sorted(inputs, key=len, reverse=True) for label in labels]
    space = [label for label in dict.fromkeys(every) if label in kept or every.count(label) > 1]
    first, *rest = (_arrangement(labels, [(label,) for label in space], lengths) for labels in inputs)
    summed = tuple(axis for axis, label in enumerate(space) if label not in kept)

    def run(x: Any, *others: Any) -> Any:
        x = first(x)
        for arrange, other in zip(rest, others, strict=True):
            x = x * arrange(other)
        return x.sum(summed, x.dtype) if summed else x

    return run, tuple(label for label in space if label in kept)


def _matmul(a: Labels, b: Labels, kept: Labels, lengths: Lengths) -> tuple[Callable[..., Any], Labels] | None:
    """A matrix product, unless a formula does as well: one that uses each element of an operand only once."""
    larger = max(a, b, key=lambda labels: math.prod(lengths[label] for label in labels))
    summed = tuple(label for label in larger if label in a and label in b and label not in kept)
    stack = [(label,) for label in kept if label in a and label in b]
    rows = tuple(label for label in a if label in kept and label not in b)
    columns = tuple(label for label in b if label in kept and label not in a)
    # A matrix times a vector goes to matmul too if no axes have to be merged, which could take a copy.
    if not summed or not ((rows and columns) or len(rows + columns) == len(summed) == 1):
        return None
    left, right = _arrangement(a, [*stack, rows, summed], lengths), _arrangement(b, [*stack, summed, columns], lengths)
    labels = (*(label for (label,) in stack), *rows, *columns)
    shape = tuple(lengths[label] for label in labels)
    if len(rows) == len(columns) == 1:
        return lambda x, y: _core.matmul(left(x), right(y)), labels
    return lambda x, y: _core.matmul(left(x), right(y)).reshape(shape), labels


def steps_along(path: Path, inputs: Sequence[Labels], output: Labels, lengths: Lengths) -> tuple[list[Step], Labels]:
    """The steps, and the labels of what the last one makes. No operand repeats a label."""
    steps, waiting = [], list(inputs)
    for positions in map(sorted, path):
        taken = [waiting.pop(position) for position in reversed(positions)][::-1]
        kept = tuple(dict.fromkeys(label for labels in (output, *waiting) for label in labels))
        product = _matmul(taken[0], taken[1], kept, lengths) if len(taken) == 2 else None
        run, labels = product or _formula(taken, kept, lengths)
        steps.append(Step(positions[::-1], run, product is not None))
        waiting.append(labels)
    if len(waiting) != 1:
        raise RuntimeError(f"einsum: invalid einsum_path {path}, which leaves {len(waiting)} operands")
    return steps, waiting[0]
