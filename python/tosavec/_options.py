"""Keywords that several functions share, in the form that the native module takes."""

import math
import os
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy.typing as npt

from ._errors import Error
from ._types import type_name

StrPath: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Iterable[str] | None
Types: TypeAlias = npt.DTypeLike | Iterable[npt.DTypeLike] | None


def to_names(names: Names) -> list[str]:
    """One text is split at commas, as on the command line."""
    if names is None:
        return []
    if isinstance(names, str):
        return [name.strip() for name in names.split(",")]
    return _not_empty(list(names))


def _not_empty(names: list[Any]) -> list[Any]:
    # The native module would take it for no filter at all.
    if not names:
        raise Error("a filter is an empty list: leave it out to select everything")
    return names


def device_options(
    config: StrPath | None, profile: Names, extension: Names, dtype: Types
) -> dict[str, Any]:
    types: list[Any]
    if dtype is None or isinstance(dtype, str):
        types = to_names(dtype)
    else:
        types = _not_empty(list(dtype)) if isinstance(dtype, Iterable) else [dtype]
    return {
        "config": config or "",
        "profile": to_names(profile),
        "extension": to_names(extension),
        "dtype": [type_name(one) for one in types],
    }


def judge_options(atol: float | None, rtol: float | None, layers: bool = False) -> dict[str, Any]:
    options: dict[str, Any] = {"layers": bool(layers)}
    if atol is None and rtol is None:
        return options
    for name, value in (("atol", atol or 0.0), ("rtol", rtol or 0.0)):
        if not math.isfinite(value) or value < 0:
            raise Error(f"{name} should be a number of 0 or more, not {value}")
        options[name] = float(value)
    return options


def whole_number(name: str, value: float, least: int, most: int = 2**31 - 1) -> int:
    """Rounds up, so that half a second is not no time at all."""
    if not least <= value <= most:
        raise Error(f"{name} should be from {least} to {most}, not {value}")
    return math.ceil(value)


def to_seed(seed: int) -> int:
    return whole_number("seed", seed, 0, 2**64 - 1)
