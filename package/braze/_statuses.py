"""The exception classes for a library's status codes."""

from typing import Any

from braze._core import CudaError


class Statuses:
    """Defines a base class in a module's `namespace`, and a subclass `prefix + name` for each of the `names`.

    The class of the code `out_of_memory` is a MemoryError too.
    """

    def __init__(self, namespace: dict[str, Any], base: str, prefix: str, names: str, out_of_memory: int) -> None:
        def define(name: str, doc: str, *bases: type) -> Any:
            namespace[name] = type(name, bases, {"__module__": namespace["__name__"], "__doc__": doc})
            return namespace[name]

        self.base: type[CudaError] = define(base, "A routine of this library has failed.", CudaError)
        self.classes: dict[int, type[CudaError]] = {
            code: define(prefix + name, f"Status {code}.", self.base, *[MemoryError] * (code == out_of_memory))
            for code, name in _numbered(names).items()
        }

    def check(self, status: int, routine: str = "the routine") -> None:
        """Raise the class of a status, or the base class for an unknown one. 0 is success."""
        if status != 0:
            raise self.classes.get(status, self.base)(f"{routine} failed with status {status}")


def _numbered(text: str) -> dict[int, str]:
    """Reads names that count up from 1, or from a number among them: "A B 7 C" has the codes 1, 2 and 7."""
    names, code = {}, 1
    for word in text.split():
        if word.lstrip("-").isdigit():
            code = int(word)
        else:
            names[code] = word
            code += 1
    return names
