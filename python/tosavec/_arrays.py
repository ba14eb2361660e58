"""NumPy arrays to native tensors and back."""

from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from . import _native
from ._errors import Error
from ._types import BITS, BLOCK_SIZE, DTYPES, is_integer, is_real

Array: TypeAlias = npt.NDArray[Any]

# Integers that do not fill their storage, which tosavec keeps sign-extended.
_NARROW = {
    name for name, dtype in DTYPES.items() if is_integer(dtype) and BITS[name] < 8 * dtype.itemsize
}


def to_array(tensor: _native.Tensor) -> Array:
    """On the tensor's own memory. It can be written only if the tensor allows that."""
    return np.ndarray(tensor.shape, DTYPES[tensor.type], tensor)  # type: ignore[arg-type]


def to_arrays(tensors: list[_native.Tensor | None]) -> list[Array]:
    """An illegal graph may have a tensor without data, which is None."""
    arrays: list[Any] = [None if tensor is None else to_array(tensor) for tensor in tensors]
    return arrays


def to_tensor(data: npt.ArrayLike, element_type: str, *, copy: bool) -> _native.Tensor:
    """Raises Error unless every element keeps its value. Only Python's own floats are rounded."""
    array = np.asarray(data)
    if array.dtype != DTYPES[element_type] or element_type in _NARROW:
        is_literal = isinstance(data, list | tuple) or type(data) in (int, float)
        array = _converted(array, element_type, is_literal)
    elif element_type == "BOOL":
        # NumPy takes any byte but 0 for true, and tosavec only 1.
        array = array if array.view(np.uint8).max(initial=0) <= 1 else array.view(np.uint8) != 0
    elif array.dtype.names:
        _check_scales(array)
    return _native.tensor(element_type, array.shape, np.ascontiguousarray(array), copy)


def _check_scales(array: Array) -> None:
    if array.ndim == 0:
        return
    scales = array["scale"].view(np.uint8)
    firsts = np.repeat(scales[..., ::BLOCK_SIZE], BLOCK_SIZE, axis=-1)[..., : array.shape[-1]]
    for place in np.argwhere(scales != firsts)[:1]:
        raise Error(f"element {place.tolist()} has another scale than the first of its block")


def _converted(array: Array, element_type: str, is_literal: bool) -> Array:
    wanted = DTYPES[element_type]
    if is_integer(wanted) and (is_integer(array.dtype) or array.size == 0):
        return _integers(array, element_type)
    if is_real(wanted) and (is_real(array.dtype) or (is_literal and is_integer(array.dtype))):
        return _reals(array, element_type, is_literal)
    raise Error(f"it should be {element_type}, but the array holds {array.dtype}")


def _integers(array: Array, element_type: str) -> Array:
    wanted = DTYPES[element_type]
    bits = BITS[element_type]
    if wanted.kind == "b":
        least, most = 0, 1
    elif wanted.kind == "u":
        least, most = 0, 2**bits - 1
    else:
        least, most = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1
    plain = array if array.dtype.kind in "iu" else array.astype(np.int8)
    if plain.size > 0 and (int(plain.min()) < least or int(plain.max()) > most):
        wide = plain.astype(object)
        raise _misfit(array, (wide < least) | (wide > most), element_type)
    storage = np.dtype(f"i{wanted.itemsize}") if element_type in _NARROW else wanted
    return plain.astype(storage, copy=False)


def _reals(array: Array, element_type: str, may_round: bool) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):
        exact = array.astype(np.float64)
        narrow = exact.astype(DTYPES[element_type])
        changed = (narrow.astype(np.float64) != exact) & ~np.isnan(exact)
    if not may_round and changed.any():
        raise _misfit(array, changed, element_type)
    return narrow


def _misfit(array: Array, wrong: npt.ArrayLike, element_type: str) -> Error:
    place = [int(index) for index in np.argwhere(wrong)[0]]
    return Error(
        f"it should be {element_type}, but element {place} of the {array.dtype} array is "
        f"{array[tuple(place)]}, which does not fit"
    )
