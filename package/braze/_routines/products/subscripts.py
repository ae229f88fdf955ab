"""Reads einsum's subscripts. A label is a letter, or for an axis under "..." its position from the right."""

import operator
import string
from collections.abc import Sequence
from typing import Any

Label = str | int
Labels = tuple[Label, ...]
LETTERS = string.ascii_uppercase + string.ascii_lowercase


def _term_of(sublist: Any) -> str:
    term = ""
    for item in sublist:
        if item is not ... and not 0 <= operator.index(item) < len(LETTERS):
            raise ValueError(f"einsum: subscript {item} is not within the valid range [0, {len(LETTERS)})")
        term += "..." if item is ... else LETTERS[item]
    return term


def split_arguments(arguments: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """The subscripts as text, and the operands, from either of einsum's two forms."""
    if len(arguments) < 2:
        raise ValueError("einsum: needs subscripts and at least one operand")
    if isinstance(arguments[0], str):
        return arguments[0], arguments[1:]
    if isinstance(arguments[0], bytes):
        return arguments[0].decode(), arguments[1:]
    output = "->" + _term_of(arguments[-1]) if len(arguments) % 2 else ""
    return ",".join(map(_term_of, arguments[1::2])) + output, arguments[:-1:2]


def _parts(term: str) -> tuple[str, str, str]:
    """The letters before an ellipsis, the ellipsis if there is one, and the letters after it."""
    before, ellipsis, after = (part.replace(" ", "") for part in term.partition("..."))
    for character in before + after:
        if character not in LETTERS:
            raise ValueError(f"einsum: invalid subscript {character!r} in {term!r}; subscripts must be letters")
    return before, ellipsis, after


def _input_labels(term: str, ndim: int) -> Labels:
    before, ellipsis, after = _parts(term)
    unnamed = ndim - len(before) - len(after)
    if unnamed < 0 or (unnamed > 0 and not ellipsis):
        raise ValueError(f"einsum: the subscripts {term!r} do not fit an operand with {ndim} dimensions")
    return (*before, *range(-unnamed, 0), *after)


def parse(subscripts: str, ndims: Sequence[int]) -> tuple[list[Labels], Labels]:
    """The labels of each operand's axes, and of the result's."""
    left, arrow, right = subscripts.partition("->")
    terms = left.split(",")
    if len(terms) != len(ndims):
        raise ValueError(f"einsum: {subscripts!r} has subscripts for {len(terms)} operands, but got {len(ndims)}")
    inputs = list(map(_input_labels, terms, ndims))
    unnamed = sorted({label for labels in inputs for label in labels if isinstance(label, int)})
    if not arrow:
        return inputs, (*unnamed, *(letter for letter in LETTERS if left.count(letter) == 1))
    before, ellipsis, after = _parts(right)
    if unnamed and not ellipsis:
        raise ValueError(f"einsum: the output of {subscripts!r} needs '...' for the operands' extra dimensions")
    for letter in before + after:
        if right.count(letter) > 1:
            raise ValueError(f"einsum: {subscripts!r} includes output subscript {letter!r} multiple times")
        if letter not in left:
            raise ValueError(f"einsum: {subscripts!r} has output subscript {letter!r}, which is in no input")
    return inputs, (*before, *unnamed, *after)


def lengths_of(inputs: Sequence[Labels], shapes: Sequence[tuple[int, ...]]) -> dict[Label, int]:
    """The length of each label. Between operands, but not within one, an axis of length one broadcasts."""
    lengths: dict[Label, int] = {}
    for labels, shape in zip(inputs, shapes, strict=True):
        for label, length in zip(labels, shape, strict=True):
            if length != shape[labels.index(label)]:
                raise ValueError(f"einsum: the axes of shape {shape} that share subscript {label!r} differ in length")
            if lengths.get(label, 1) == 1:
                lengths[label] = length
            elif length not in (1, lengths[label]):
                name = "..." if isinstance(label, int) else label
                raise ValueError(f"einsum: operands of shapes {shapes} could not be broadcast together along {name!r}")
    return lengths
