"""TOSA's element types as NumPy's."""

from typing import Any

import ml_dtypes
import numpy as np
import numpy.typing as npt

from . import _native
from ._errors import Error

# By the name that files use. Each is as wide as tosavec's element in memory. Where several share
# a NumPy type, an array of that type stands for the first.
_SCALARS: dict[str, npt.DTypeLike] = {
    "BOOL": np.bool_,
    "INT4": ml_dtypes.int4,
    "INT8": np.int8,
    "INT16": np.int16,
    "INT32": np.int32,
    "INT64": np.int64,
    "INT48": np.int64,
    "SHAPE": np.int64,
    "UINT8": np.uint8,
    "UINT16": np.uint16,
    "FP8E4M3": ml_dtypes.float8_e4m3fn,
    "FP8E5M2": ml_dtypes.float8_e5m2,
    "FP16": np.float16,
    "BF16": ml_dtypes.bfloat16,
    "FP32": np.float32,
    "FP64": np.float64,
    "UNKNOWN": np.int8,
    "FP4E2M1": ml_dtypes.float4_e2m1fn,
    "FP6E2M3": ml_dtypes.float6_e2m3fn,
    "FP6E3M2": ml_dtypes.float6_e3m2fn,
    "FP8UE8M0": ml_dtypes.float8_e8m0fnu,
    "MXINT8": np.int8,
}
# Each element of a block-scaled type has its block's scale beside it.
_SCALARS |= {
    f"BS32_FP8UE8M0_{name}": [("value", _SCALARS[name]), ("scale", _SCALARS["FP8UE8M0"])]
    for name in ("FP8E4M3", "FP8E5M2", "FP6E3M2", "FP6E2M3", "FP4E2M1", "MXINT8")
}
BLOCK_SIZE = 32

DTYPES: dict[str, np.dtype[Any]] = {name: np.dtype(scalar) for name, scalar in _SCALARS.items()}
BITS: dict[str, int] = _native.type_bits()

_NAMES = {dtype: name for name, dtype in reversed(DTYPES.items())}
_NUMPY_NAMES = {dtype.name: name for dtype, name in _NAMES.items()}


def type_name(dtype: npt.DTypeLike) -> str:
    """From TOSA's name in any spelling, such as "int8" or "bf16", or from a NumPy type."""
    if isinstance(dtype, str):
        # Not np.dtype(), to which "i8" and "f16" count bytes.
        return _NUMPY_NAMES.get(dtype) or _native.type_name(dtype)
    native = np.dtype(dtype).newbyteorder("=")
    if native not in _NAMES:
        raise Error(f"TOSA has no type for {native}")
    return _NAMES[native]


def is_integer(dtype: np.dtype[Any]) -> bool:
    """ml_dtypes' types have no kind of their own, so their names decide."""
    return dtype.kind in "biu" or dtype.name.startswith(("int", "uint"))


def is_real(dtype: np.dtype[Any]) -> bool:
    return dtype.name.startswith(("float", "bfloat"))
