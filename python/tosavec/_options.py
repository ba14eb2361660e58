"""Keywords that several functions share, in the form that the native module takes.

That checks them against the table of options. None stands for one that is not given.
"""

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
        "config": config,
        "profile": to_names(profile),
        "extension": to_names(extension),
        "dtype": [type_name(one) for one in types],
    }


def seconds(value: float | None) -> int | None:
    """Rounds up, so that half a second is not no time at all."""
    return None if value is None else math.ceil(value)


def to_seed(seed: int) -> int:
    if not 0 <= seed < 2**64:
        raise Error(f"seed should be from 0 to {2**64 - 1}, not {seed}")
    return seed
