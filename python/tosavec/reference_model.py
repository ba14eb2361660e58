"""A stand-in for the module `tosa_reference_model` of Arm's tosa-tools.

Import this in its place, or call `install()` before code that you cannot change imports Arm's.
"""

import enum
import importlib
import logging
import sys
import types
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _native
from ._errors import Error
from ._types import DTYPES, is_integer

__all__ = ["GraphStatus", "ThreadingPolicy", "install", "run"]


class GraphStatus(enum.IntEnum):
    TOSA_VALID = 0
    TOSA_UNPREDICTABLE = 1
    TOSA_ERROR = 2

    def __str__(self) -> str:
        return f"GraphStatus.{self.name}"


class ThreadingPolicy(enum.IntEnum):
    AUTOMATIC = 0
    INHERIT = 1


_log = logging.getLogger(__name__)
_VALID = GraphStatus.TOSA_VALID


def _output_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Arm's module knows only NumPy's own types, and gives BF16 and FP8 as raw bytes."""
    if dtype.type.__module__ == "numpy":
        return dtype
    return np.dtype(f"{'i' if is_integer(dtype) else 'V'}{dtype.itemsize}")


_OUTPUT_TYPES = {name: _output_type(dtype) for name, dtype in DTYPES.items()}

# The last few graphs stay parsed, with their weights packed.
_model = lru_cache(maxsize=4)(_native.Model)


def run(
    tosa_binary: bytes | bytearray | memoryview,
    inputs: Sequence[npt.NDArray[Any]],
    *,
    inst_id: int = 0,
    debug_filename: str | None = None,
    is_unbuffered: bool = False,
    debug_mode: str | None = None,
    verbosity: str = "NONE",
    dump_intermediates: int = 0,
    initialize_variable_tensor_from_numpy: int = 0,
    fp_format: str = "0.5",
    precise_mode: int = 0,
    bounds_mode: bool = False,
    tosa_level: str = "NONE",
    threading_policy: ThreadingPolicy = ThreadingPolicy.AUTOMATIC,
) -> tuple[list[npt.NDArray[Any]], GraphStatus]:
    """Runs a serialized graph on inputs in the graph's order, each taken for its bytes.

    There are outputs only if the status is TOSA_VALID; otherwise the broken rule is logged.
    Raises ValueError for a graph that cannot be read, or inputs that do not fit it.
    """
    if tosa_level not in ("NONE", "EIGHTK"):
        raise ValueError("tosa_level must be NONE or EIGHTK")
    try:
        model = _model(bytes(tosa_binary), tosa_level == "EIGHTK")
    except Error as error:
        raise ValueError(f"Invalid TOSA graph: {error}") from None
    arrays = [np.asarray(array, order="C") for array in inputs]
    try:
        if precise_mode:
            status, outputs = model.run_precisely(arrays, bool(bounds_mode))
        else:
            status, outputs = model.run(arrays)
    except Error as error:
        raise ValueError(f"Invalid inputs: {error}") from None
    if status != 0:
        _log.warning("the graph's verdict is %s", outputs)
        return [], GraphStatus(status)
    return [np.ndarray(own.shape, _OUTPUT_TYPES[own.type], own) for own in outputs], _VALID


def install() -> None:
    """Makes Arm's module's names import this one, for the rest of this process.

    Code that has imported Arm's already keeps it.
    """
    module = sys.modules[__name__]
    for name in ("tosa_reference_model", "tosa_tools.tosa_reference_model"):
        sys.modules[name] = sys.modules[f"{name}.tosa_reference_model"] = module
    vars(module)["tosa_reference_model"] = module
    try:
        package = importlib.import_module("tosa_tools")
    except ImportError:
        package = sys.modules["tosa_tools"] = types.ModuleType("tosa_tools")
    vars(package)["tosa_reference_model"] = module
