"""Building a graph, with the types and shapes of results worked out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _native
from ._arrays import to_array, to_tensor
from ._errors import Error
from ._graph import Graph, Value
from ._signature import Signature
from ._types import type_name

Operand = Value | npt.ArrayLike


class Builder:
    """Builds a graph an operator at a time.

    A `dtype` is TOSA's name, such as "int8" or "bf16", or a NumPy type.
    """

    def __init__(self, spec: str = "1.0") -> None:
        self._native = _native.Builder(str(spec))
        self._ids: dict[Value, int] = {}
        self._names: set[str] = set()
        self._inputs: list[Value] = []

    def input(self, name: str, dtype: npt.DTypeLike, shape: Sequence[int]) -> Value:
        """The graph's next input."""
        self._inputs.append(self._add(name, type_name(dtype), shape))
        return self._inputs[-1]

    def constant(
        self, data: npt.ArrayLike, dtype: npt.DTypeLike | None = None, name: str = ""
    ) -> Value:
        """A copy of `data`. Python's own numbers are INT32 or FP32, unless `dtype` says."""
        element_type = _type_of(data) if dtype is None else type_name(dtype)
        tensor = to_tensor(data, element_type, copy=True)
        value = self._add(name or self._fresh("const"), element_type, tensor.shape, tensor)
        maker = "CONST_SHAPE" if element_type == "SHAPE" else "CONST"
        self._native.add_operator(maker, {}, [], [self._ids[value]])
        return value

    def variable(
        self, name: str, initial: npt.ArrayLike, dtype: npt.DTypeLike | None = None
    ) -> Value:
        """State that lasts from run to run, for `write` and for VARIABLE_READ."""
        element_type = _type_of(initial) if dtype is None else type_name(dtype)
        tensor = to_tensor(initial, element_type, copy=True)
        value = self._add(name, element_type, tensor.shape, tensor, is_variable=True)
        self._native.add_operator("VARIABLE", {}, [], [self._ids[value]])
        return value

    def write(self, variable: Value, value: Value) -> None:
        self._native.add_operator(
            "VARIABLE_WRITE", {}, self._ids_of([value]), self._ids_of([variable])
        )

    def op(
        self,
        operator: str,
        /,
        *operands: Operand,
        dtype: npt.DTypeLike | None = None,
        shape: Sequence[int] | None = None,
        name: str = "",
        **keywords: Any,
    ) -> Value:
        """Adds an operator, and returns its output.

        Operands come in the specification's order, or by its names, as attributes do. Arrays and
        numbers become constants. `dtype` is needed where the operands leave the result's type open.
        The graph need not be legal: `shape` gives the result one that does not follow.
        """
        outputs = self.ops(operator, *operands, dtype=dtype, shape=shape, name=name, **keywords)
        if len(outputs) != 1:
            raise Error(f"{operator} has {len(outputs)} outputs, which ops() returns")
        return outputs[0]

    def ops(
        self,
        operator: str,
        /,
        *operands: Operand,
        dtype: npt.DTypeLike | None = None,
        shape: Sequence[int] | None = None,
        name: str = "",
        **keywords: Any,
    ) -> tuple[Value, ...]:
        """As `op`, for an operator of any number of outputs."""
        signature = Signature(self._native.signature(operator))
        given, attributes = signature.sort_arguments(operands, keywords)
        called = {key: own for key, own in attributes.items() if isinstance(own, Graph)}
        output_type = None if dtype is None else type_name(dtype)
        input_types, output_types = signature.choose_types(given, attributes, output_type)
        inputs = [
            data if isinstance(data, Value) else self.constant(data, element_type)
            for data, element_type in zip(given, input_types, strict=True)
        ]
        ids = self._ids_of(inputs)
        attributes |= {key: self._native.add_subgraph(own._native) for key, own in called.items()}
        if called:
            models = called.get("then_graph", called.get("body_graph"))
            results = [(own.type, own.shape) for own in models.outputs] if models else []
        else:
            shapes = [[] if shape is None else list(shape)] * len(output_types)
            if shape is None and signature.name != "ASSERT_EQUAL_SHAPE":
                shapes = self._native.infer(signature.name, attributes, ids, output_types)
            results = list(zip(output_types, map(tuple, shapes), strict=True))
        outputs = tuple(
            self._add(self._result_name(signature, name, index, len(results)), *result)
            for index, result in enumerate(results)
        )
        self._native.add_operator(signature.name, attributes, ids, self._ids_of(outputs))
        return outputs

    def graph(self, *outputs: Value) -> Graph:
        """All that has been added so far. The builder can go on."""
        return Graph(self._native.finish(self._ids_of(self._inputs), self._ids_of(outputs)))

    def _add(
        self,
        name: str,
        element_type: str,
        shape: Sequence[int],
        tensor: _native.Tensor | None = None,
        is_variable: bool = False,
    ) -> Value:
        if name in self._names:
            raise Error(f"the graph has a tensor '{name}' already")
        sizes = tuple(int(size) for size in shape)
        data = None if tensor is None else to_array(tensor)
        value = Value(name, element_type, sizes, data, name if is_variable else "")
        self._ids[value] = self._native.add_value(name, element_type, sizes, tensor, is_variable)
        self._names.add(name)
        return value

    def _ids_of(self, values: Sequence[Value]) -> list[int]:
        for value in values:
            if not isinstance(value, Value) or value not in self._ids:
                raise Error(f"{value!r} is no value of this builder")
        return [self._ids[value] for value in values]

    def _fresh(self, stem: str) -> str:
        number = len(self._names)
        while f"{stem}_{number}" in self._names:
            number += 1
        return f"{stem}_{number}"

    def _result_name(self, signature: Signature, name: str, index: int, count: int) -> str:
        if not name:
            return self._fresh(signature.name.lower())
        return name if count == 1 else f"{name}_{index}"


def _type_of(data: npt.ArrayLike) -> str:
    dtype = np.asarray(data).dtype
    if isinstance(data, np.ndarray | np.generic):
        return type_name(dtype)
    return {"i": "INT32", "f": "FP32"}.get(dtype.kind) or type_name(dtype)
