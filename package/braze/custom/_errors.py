"""Compilers' messages, in terms of the user's own lines."""

import re
from collections.abc import Mapping

# NVRTC writes "file(3): error: ...", and GCC and Clang "file:3:14: error: ...".
_ERROR = re.compile(r"^(?P<file>.+?)[(:](?P<line>\d+)(?:\)|:\d+)?: (?:[a-z]+ )?error(?: #[\w-]+)?: (?P<text>.*)", re.M)
# For an error inside a template, GCC names the line that used it before, and Clang and NVRTC after.
_USE_BEFORE = re.compile(r"^(?P<file>.+?):(?P<line>\d+):\d+: +required from here", re.M)
_USES_AFTER = [
    re.compile(r"^(?P<file>.+?):(?P<line>\d+):\d+: note: in instantiation", re.M),
    re.compile(r" at line (?P<line>\d+) of (?P<file>.+)"),
]
_NAMESPACES = re.compile(r"\bdialect::(user_\w+::)?")  # that _function.py puts around the user's text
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


def _users_place(error: re.Match[str], log: str, texts: Mapping[str, str]) -> re.Match[str] | None:
    following = _ERROR.search(log, error.end())
    end = following.start() if following else len(log)
    after = (use for pattern in _USES_AFTER for use in pattern.finditer(log, error.end(), end))
    before = list(_USE_BEFORE.finditer(log, 0, error.start()))[-1:]
    return next((place for place in (error, *after, *before) if place["file"] in texts), None)


def from_log(log: str, texts: Mapping[str, str]) -> CompileError:
    """`texts` has the user's text for each name that a ``#line`` gives it."""
    messages = [
        quoted(place["file"], texts[place["file"]], int(place["line"]), _NAMESPACES.sub("", found["text"]))
        for found in _ERROR.finditer(log)
        if (place := _users_place(found, log, texts))
    ]
    error = CompileError("\n".join(list(dict.fromkeys(messages))[:_MAX_QUOTED]) or log)
    error.log = log
    return error
