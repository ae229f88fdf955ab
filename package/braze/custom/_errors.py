"""Compilers' messages, in terms of the user's own lines."""

import re
from collections.abc import Mapping

# NVRTC writes "file(3): error: ...", and GCC and Clang "file:3:14: error: ...".
_ERROR = re.compile(r"^(?P<file>.+?)[(:](?P<line>\d+)(?:\)|:\d+)?: (?:[a-z]+ )?error(?: #[\w-]+)?: (?P<text>.*)", re.M)
_MAX_QUOTED = 8


class CompileError(Exception):
    """A kernel's source cannot be compiled. `log` has all of the compiler's output."""

    __module__ = "braze.custom"
    log = ""


def quoted(name: str, text: str, line: int, message: str) -> str:
    """A message about one line of `text`, followed by that line."""
    lines = text.split("\n")
    line = min(line, len(text.rstrip().split("\n")))
    return f"{name}, line {line}: {message}\n{line:>5} | {lines[line - 1].rstrip()}"


def error_at(text: str, offset: int, message: str) -> CompileError:
    return CompileError(quoted("source", text, text.count("\n", 0, offset) + 1, message))


def from_log(log: str, texts: Mapping[str, str]) -> CompileError:
    """`texts` has the user's text for each name that a ``#line`` gives it."""
    messages = [
        quoted(found["file"], texts[found["file"]], int(found["line"]), found["text"])
        for found in _ERROR.finditer(log)
        if found["file"] in texts
    ]
    error = CompileError("\n".join(list(dict.fromkeys(messages))[:_MAX_QUOTED]) or log)
    error.log = log
    return error
