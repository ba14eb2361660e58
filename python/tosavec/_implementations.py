"""Anything that runs a graph: a name as for the command, or a function."""

import os
import sys
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeAlias

from . import _native
from ._answers import Caller, Function
from ._options import seconds

# The command, in which a plugin runs.
HOST = Path(_native.__file__).parent / "bin" / "tosavec"


class Implementation:
    """One of the command's implementations, with the options of its flags of the same names.

    A bare name will do wherever the defaults do. Keep this object to keep a served program running
    from one call to the next: it ends when the object does.
    """

    def __init__(
        self,
        name: str,
        *,
        timeout: float | None = None,
        start_timeout: float | None = None,
        copies: int = 0,
        pack: int = 0,
        compile_only: bool = False,
        tensor_format: Literal["npy", "json", "bin", "hex"] = "npy",
    ) -> None:
        self.name = name
        self._options: dict[str, Any] = {
            "timeout": seconds(timeout),
            "start_timeout": seconds(start_timeout),
            "copies": copies,
            "pack": pack,
            "compile_only": bool(compile_only),
            "tensor_format": tensor_format,
        }
        if name.startswith("python:"):
            os.environ.setdefault("TOSAVEC_PYTHON", sys.executable)
        self._native = _native.open_implementation(name, self._options, HOST)

    def __repr__(self) -> str:
        return f"Implementation({self.name!r})"


AnyImplementation: TypeAlias = str | Implementation | Function


def implementations() -> list[str]:
    """The names of those that are built in or installed."""
    return _native.implementations()


@cache
def _built_in(name: str) -> Implementation:
    return Implementation(name)


def open_named(impl: str | Implementation) -> Implementation:
    if isinstance(impl, Implementation):
        return impl
    return _built_in(impl) if impl in ("executor", "oracle") else Implementation(impl)


def open_any(impl: AnyImplementation) -> Implementation | Caller:
    if isinstance(impl, str | Implementation):
        return open_named(impl)
    if not callable(impl):
        raise TypeError(f"an implementation is a name or a function, not {type(impl).__name__}")
    return Caller(impl, _name_of(impl))


def open_pair(
    a: AnyImplementation, b: AnyImplementation
) -> tuple[Implementation | Caller, Implementation | Caller]:
    first, second = open_any(a), open_any(b)
    if first.name == second.name:
        for opened, side in ((first, "a"), (second, "b")):
            if isinstance(opened, Caller):
                opened.name += f"({side})"
    return first, second


def to_native(opened: Implementation | Caller) -> _native.Implementation | Caller:
    return opened._native if isinstance(opened, Implementation) else opened


def _name_of(function: Function) -> str:
    """The name by which the command would call it, if it can be imported."""
    module = getattr(function, "__module__", None) or ""
    if module == "__main__":
        module = Path(getattr(sys.modules[module], "__file__", module)).stem
    name = getattr(function, "__qualname__", None)
    return f"python:{module}:{name}" if name else f"python:{type(function).__name__}"
