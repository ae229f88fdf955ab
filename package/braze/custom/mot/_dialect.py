"""Respells OpenCL C as C++, where kernels/opencl cannot define the difference away. Every line keeps its number."""

import itertools
import re
from collections.abc import Iterable
from typing import NamedTuple

from braze.custom._errors import CompileError, quoted
from braze.custom._parsing import LITERAL, without_comments
from braze.custom.mot._types import VECTOR, is_built_in

_TOKEN = re.compile(rf"{LITERAL}|\.?\d(?:[eEpP][+-]|[\w.])*|\w+|\S")
_DOUBLE_LITERAL = re.compile(r"(\d+\.\d*|\.\d+|\d+(?=e))(e[+-]?\d+)?|0x[\da-f.]+p[+-]?\d+", re.IGNORECASE)
_SWIZZLE = re.compile(r"(?:\.|->)\s*([xyzw]{2,4}|[sS][\da-fA-F]{1,16})\b")

_WITHOUT_EFFECT = {"global", "__global", "private", "__private", "restrict", "register"}
_ONLY_IN_CPP = set(
    "alignas alignof and and_eq bitand bitor catch class compl concept constexpr decltype delete explicit export "
    "friend mutable namespace new noexcept not not_eq nullptr operator or or_eq protected public requires template "
    "this throw try typeid typename using virtual xor xor_eq __cplusplus".split()
)
_CALLS = [
    (r"(?:native|half)_(cos|exp|exp2|exp10|log|log2|log10|powr|rsqrt|sin|sqrt|tan)", r"opencl::\1"),
    (r"half_(divide|recip)", r"opencl::native_\1"),
    (r"atom_(add|sub|xchg|inc|dec|cmpxchg|min|max|and|or|xor)", r"opencl::atomic_\1"),
    (r"(vload|vstore)(2|3|4|8|16)", r"opencl::\1<\2>"),
]
_CONVERSION = re.compile(r"(as|convert)_(\w+?)(_sat)?(?:_rt([ezpn]))?")
_BEFORE_A_VALUE = {"return", "else", "do", "case"}


class Piece(NamedTuple):
    """Source text that starts on `line` of `shown`, which errors quote under `name`."""

    name: str
    text: str
    shown: str
    line: int = 1


def _spelled(ctype: str) -> str:
    return "signed char" if ctype == "char" else ctype


def _built_in(name: str) -> str:
    """The C++ for a function from one of the families that are too large to define name by name."""
    if (found := _CONVERSION.fullmatch(name)) and is_built_in(found[2]):
        if found[1] == "as":
            return f"opencl::as<{_spelled(found[2])}>"
        return f"(opencl::convert<{_spelled(found[2])}, {int(bool(found[3]))}, {ord(found[4] or chr(0))}>)"
    return next((found.expand(to) for family, to in _CALLS if (found := re.fullmatch(family, name))), name)


class _Translation:
    def __init__(self, piece: Piece, single_constants: bool) -> None:
        self.piece, self.text = piece, without_comments(piece.text)
        self.matches = list(_TOKEN.finditer(self.text))
        self.tokens = [match[0] for match in self.matches] + [""] * 4  # looking past either end finds nothing
        self.spelling = self.tokens.copy()
        depth = 0
        for i, token in enumerate(self.tokens):
            depth += (token == "(") - (token == ")")
            if token in _WITHOUT_EFFECT:
                self.spelling[i] = ""
            elif token in _ONLY_IN_CPP:
                self.spelling[i] = f"{token}_in_c"
            elif token.removeprefix("__") in ("local", "constant"):
                self.address_space(i, depth > 0)
            elif token == "void":
                self.untyped_pointer(i)
            elif token == "char" and not {"signed", "unsigned"} & {self.tokens[i - 1], self.tokens[i + 1]}:
                self.spelling[i] = "signed char"
            elif token == "(":
                self.literal(i)
            elif single_constants and _DOUBLE_LITERAL.fullmatch(token):
                self.spelling[i] += "f"
            elif self.is_word(i) and self.tokens[i + 1] == "(":
                self.spelling[i] = _built_in(token)

    def result(self) -> str:
        """The comments stay, since one may carry a macro over to the next line."""
        parts: list[str] = []
        end = 0
        for match, spelling in zip(self.matches, self.spelling, strict=False):
            parts += self.piece.text[end : match.start()], spelling.ljust(len(match[0]))
            end = match.end()
        return "".join(parts) + self.piece.text[end:]

    def is_word(self, i: int) -> bool:
        return self.tokens[i].isidentifier()

    def line(self, i: int) -> int:
        return self.text.count("\n", 0, self.matches[i].start())

    def outermost(self, i: int) -> Iterable[int]:
        """The places from i to the end of its statement or brackets, without those in further brackets."""
        depth = 0
        for j in range(i, len(self.matches)):
            depth -= self.tokens[j] in ")]}"
            if depth < 0 or (depth == 0 and self.tokens[j] == ";"):
                return
            if depth == 0:
                yield j
            depth += self.tokens[j] in "([{"

    def address_space(self, i: int, in_parentheses: bool) -> None:
        """One pointer reaches every space, so the word matters only where it places a variable."""
        self.spelling[i] = ""
        start = end = i
        while self.is_word(start - 1):
            start -= 1
        while self.is_word(end):
            end += 1
        if self.tokens[i].endswith("constant"):
            self.spelling[i] = "" if "const" in self.tokens[start:end] else "const"
            return
        if in_parentheses:
            return
        pointers = [self.declares_pointer(j) for j in self.outermost(i) if j == i or self.tokens[j] == ","]
        ends_macro = "define" in self.tokens[start:i] and (end == i + 1 or self.line(i + 1) > self.line(i))
        if ends_macro or self.tokens[i - 1] == "*" or len(set(pointers)) > 1:
            message = "`local` must come before a type, in a declaration of only pointers or only variables"
            raise CompileError(quoted(self.piece.name, self.piece.shown, self.piece.line + self.line(i), message))
        self.spelling[i] = "" if pointers[0] else "MOT_LOCAL"

    def declares_pointer(self, i: int) -> bool:
        """Whether a star comes before the end of the declarator that follows i."""
        marks = (j for j in self.outermost(i + 1) if self.tokens[j] in "*[=," or self.tokens[j : j + 2] == ["(", "*"])
        return self.tokens[next(marks, i)] in ("*", "(")

    def untyped_pointer(self, i: int) -> None:
        start, end = i, i + 1
        qualifiers = ("const", "volatile", "global", "local", "constant", "private")
        while self.tokens[start - 1].removeprefix("__") in qualifiers:
            start -= 1
        while self.tokens[end].removeprefix("__") in qualifiers:
            end += 1
        if self.tokens[end] == "*":
            self.spelling[start : end + 1] = [""] * (end + 1 - start)
            self.spelling[i] = "opencl::Untyped "

    def literal(self, i: int) -> None:
        """`(float2)(1, 2)` and `(point){1, 2}` lose their first parentheses, and so become constructor calls."""
        name = end = i + 1 + (self.tokens[i + 1] in ("struct", "union", "const"))
        if not self.is_word(name):
            return
        if self.tokens[name + 1] == "(":  # a macro may build the name
            end = next(itertools.islice(self.outermost(name + 1), 1, None), name)
        if self.tokens[end + 1] != ")" or self.tokens[end + 2] not in ("(", "{"):
            return
        has_braces = self.tokens[end + 2] == "{"
        if re.fullmatch(VECTOR, self.tokens[name]):
            is_literal = True
        elif self.follows_a_name(i) or (is_built_in(self.tokens[name]) and not has_braces):
            is_literal = False
        else:  # perhaps a vector under another name, whose values C++ would take for the comma operator's
            is_literal = has_braces or any(self.tokens[j] == "," for j in self.outermost(end + 3))
        if is_literal:
            self.spelling[i:name] = [""] * (name - i)
            self.spelling[end + 1] = ""

    def follows_a_name(self, i: int) -> bool:
        """Whether the parenthesis at i belongs to a call, a statement such as `if`, or a macro's parameters."""
        if not self.is_word(i - 1) or self.tokens[i - 1] in _BEFORE_A_VALUE:
            return False
        before = self.matches[i - 1]
        gap = self.text[before.end() : self.matches[i].start()]
        if self.tokens[i - 2] == "define":
            return not gap
        line = self.text[self.text.rfind("\n", 0, before.start()) + 1 : before.start()]
        return "\n" not in gap or not line.lstrip().startswith("#")


def to_cpp(piece: Piece, single_constants: bool) -> str:
    """With `single_constants`, a floating-point literal that has no suffix is a float."""
    return _Translation(piece, single_constants).result()


def swizzles(text: str) -> str:
    """The value of the macro SWIZZLES (see kernels/opencl/vectors.cuh) for this source."""
    members = []
    for name in sorted(set(_SWIZZLE.findall(text))):
        digits = name[1:] if name[0] in "sS" else name.translate(str.maketrans("xyzw", "0123"))
        if len(digits) in (2, 3, 4, 8, 16):
            members.append(f"SWIZZLE({name}, {len(digits)}, 0x{digits})")
    return " ".join(members)
