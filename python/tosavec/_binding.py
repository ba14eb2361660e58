"""Matches a user's arrays with the inputs or the outputs of a graph."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from . import _native
from ._arrays import to_tensor
from ._errors import Error
from ._graph import Graph, Value

Arrays: TypeAlias = Sequence[npt.ArrayLike] | Mapping[str, npt.ArrayLike] | npt.NDArray[Any]
"""A list in the graph's order, a dict by name, or the only array."""


def in_order(arrays: Arrays, values: Sequence[Value], what: str) -> list[Any]:
    """None stands for one that a dict leaves out. `what` is "input" or "output"."""
    if isinstance(arrays, list | tuple):
        ordered = list(arrays)
    elif isinstance(arrays, Mapping):
        names = [value.name for value in values]
        for name in arrays:
            if name not in names:
                raise Error(f"the graph has no {what} '{name}': its {what}s are {list(values)}")
        ordered = [arrays.get(name) for name in names]
    else:
        ordered = [arrays]
    if len(ordered) != len(values):
        raise Error(f"{len(ordered)} {what}s were given, but the graph has {list(values)}")
    return ordered


def bind(graph: Graph, value: Value, data: Any, what: str, *, copy: bool) -> _native.Tensor:
    """Raises Error, naming the value, if the type or the shape does not fit."""
    try:
        tensor = to_tensor(_signless(graph, value, data), value.type, copy=copy)
        shape = tuple(tensor.shape)
        if shape != value.shape and not _admits(value, shape):
            raise Error(f"its shape should be {list(value.shape)}, but is {list(shape)}")
    except (Error, ValueError, TypeError) as error:
        raise Error(f"{what} '{value.name}': {error}") from None
    return tensor


def bind_inputs(graph: Graph, inputs: Arrays, *, copy: bool) -> list[_native.Tensor | None]:
    """An input that is not given has the graph's own data for it, or else is None."""
    tensors: list[_native.Tensor | None] = []
    for value, given in zip(graph.inputs, in_order(inputs, graph.inputs, "input"), strict=True):
        data = value.data if given is None else given
        tensors.append(None if data is None else bind(graph, value, data, "input", copy=copy))
    return tensors


def sized_for(graph: Graph, inputs: list[_native.Tensor | None]) -> Graph:
    """The graph with its unknown sizes resolved."""
    if not graph._native.has_unknown_sizes:
        return graph
    shapes: list[Sequence[int]] = []
    for value, tensor in zip(graph.inputs, inputs, strict=True):
        if tensor is None and (-1 in value.shape or not value.ranked):
            raise Error(f"input '{value.name}' has an unknown size, and so needs data")
        shapes.append(value.shape if tensor is None else tensor.shape)
    return graph.resolve(shapes)


def _admits(value: Value, shape: tuple[int, ...]) -> bool:
    if len(shape) != len(value.shape):
        return not value.ranked
    return all(stated in (size, -1) for stated, size in zip(value.shape, shape, strict=True))


def _signless(graph: Graph, value: Value, data: Any) -> Any:
    """TOSA 1.0 keeps unsigned data in INT8 and INT16, and only a RESCALE says so."""
    is_unsigned = isinstance(data, np.ndarray) and data.dtype.kind == "u" and data.dtype.isnative
    if is_unsigned and data.itemsize == value.dtype.itemsize and graph._is_read_as_unsigned(value):
        return data.view(value.dtype)
    return data
