"""Graphs: loading, looking inside, and saving."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from . import _native
from ._arrays import Array, to_array
from ._errors import Error
from ._options import StrPath
from ._types import DTYPES

VerdictKind: TypeAlias = Literal["valid", "error", "unpredictable"]
Format: TypeAlias = Literal["tosa", "json", "mlir"]

_FORMATS = ("tosa", "json", "mlir")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class Verdict(NamedTuple):
    """The specification's judgement. `rule` and `detail` are empty for a valid graph."""

    kind: VerdictKind
    rule: str
    detail: str


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor of a graph, or a shape operand."""

    name: str
    type: str
    """As TOSA names it, such as "INT8"."""
    shape: tuple[int, ...]
    """A size that is unknown is -1."""
    data: Array | None = None
    """Read-only: a constant's elements, a variable's first value, or an input's default."""
    variable: str = ""
    ranked: bool = True
    """False where the file does not state the rank. `shape` is then empty."""

    @property
    def dtype(self) -> np.dtype[Any]:
        return DTYPES[self.type]

    def __repr__(self) -> str:
        return f"{self.name}: {self.type}{list(self.shape) if self.ranked else '[*]'}"


@dataclass(frozen=True, eq=False)
class Operator:
    """Its operands and attributes are in the order, and have the names, of the specification."""

    name: str
    inputs: tuple[Value, ...]
    outputs: tuple[Value, ...]
    attributes: Mapping[str, Any]
    location: str = ""

    def __repr__(self) -> str:
        operands = [repr(value) for value in self.inputs]
        attributes = [f"{name}={value}" for name, value in self.attributes.items()]
        outputs = ", ".join(repr(value) for value in self.outputs)
        return f"{outputs} = {self.name}({', '.join(operands + attributes)})"


@dataclass(frozen=True, eq=False)
class Block:
    """The graph's entry block, or one that COND_IF or WHILE_LOOP calls by `name`."""

    name: str
    inputs: tuple[Value, ...]
    outputs: tuple[Value, ...]
    operators: tuple[Operator, ...] = field(repr=False)
    """In the order of the file, with CONST and CONST_SHAPE among them."""


class Graph:
    """A TOSA graph, which need not be legal. It cannot be changed, and threads may share it.

    `load`, a `Builder` and a `Case` give one. Its `inputs`, `outputs` and `operators` are those of
    its entry block.
    """

    def __init__(self, native: _native.Graph) -> None:
        self._native = native
        self._values: dict[tuple[int, int], Value] = {}
        # By level, for the executor.
        self._prepared: dict[str, _native.PreparedGraph] = {}

    @property
    def version(self) -> str:
        return self._native.version

    @cached_property
    def inputs(self) -> tuple[Value, ...]:
        return self._values_of(0, self._outlines[0]["inputs"])

    @cached_property
    def outputs(self) -> tuple[Value, ...]:
        return self._values_of(0, self._outlines[0]["outputs"])

    @property
    def operators(self) -> tuple[Operator, ...]:
        return self.blocks[0].operators

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        """The entry block comes first."""
        return tuple(self._block(index) for index in range(len(self._outlines)))

    def inspect(self) -> dict[str, Any]:
        """What `tosavec inspect --json` prints."""
        return self._native.inspect()

    def validate(self, level: str = "8K") -> Verdict:
        """All that can be judged without running."""
        return Verdict(*self._native.validate(level))

    def resolve(self, shapes: Sequence[Sequence[int]]) -> Graph:
        """The graph with no unknown sizes, for inputs of these shapes."""
        if len(shapes) != len(self.inputs):
            raise Error(f"the graph has {len(self.inputs)} inputs but {len(shapes)} were given")
        return Graph(self._native.resolve([list(shape) for shape in shapes]))

    def convert(self, spec: str) -> Graph:
        """The same graph in another version of TOSA."""
        return Graph(self._native.in_version(str(spec)))

    def to_bytes(self, format: Format = "tosa") -> bytes:
        if format not in _FORMATS:
            raise Error(f"unknown format '{format}': use tosa, json or mlir")
        return self._native.serialize(format)

    def save(self, path: StrPath) -> None:
        """In the format that the name's ending says: .tosa, .json or .mlir."""
        ending: Any = Path(path).suffix.lower()[1:]
        if ending not in _FORMATS:
            raise Error(f"{path}: the name should end in .tosa, .json or .mlir")
        _native.write_output(path, self.to_bytes(ending))

    def __bytes__(self) -> bytes:
        return self.to_bytes()

    def __reduce__(self) -> tuple[Any, ...]:
        return load, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<Graph of TOSA {self.version}: {list(self.inputs)} -> {list(self.outputs)}>"

    def __str__(self) -> str:
        lines = []
        for block in self.blocks:
            lines.append(f"{block.name}({', '.join(map(repr, block.inputs))})")
            lines += [f"  {operator}" for operator in block.operators]
            lines.append(f"  return {', '.join(value.name for value in block.outputs)}")
        return "\n".join(lines)

    @cached_property
    def _outlines(self) -> list[dict[str, Any]]:
        return self._native.blocks()

    def _is_read_as_unsigned(self, value: Value) -> bool:
        """Whether a RESCALE takes the bits of this value of the entry block for unsigned."""
        places = (place for place, own in list(self._values.items()) if own is value)
        return any(block == 0 and self._native.is_read_as_unsigned(id) for block, id in places)

    def _values_of(self, block: int, ids: list[int]) -> tuple[Value, ...]:
        return tuple(self._values.get((block, id)) or self._read_value(block, id) for id in ids)

    def _read_value(self, block: int, id: int) -> Value:
        name, element_type, shape, tensor, variable = self._native.value(block, id)
        data = None if tensor is None else to_array(tensor)
        value = Value(name, element_type, tuple(shape or ()), data, variable, shape is not None)
        return self._values.setdefault((block, id), value)

    def _block(self, index: int) -> Block:
        outline = self._outlines[index]
        operators = tuple(
            Operator(
                entry["name"],
                self._values_of(index, entry["inputs"]),
                self._values_of(index, entry["outputs"]),
                entry["attributes"],
                entry["location"],
            )
            for entry in self._native.operators(index)
        )
        inputs = self._values_of(index, outline["inputs"])
        return Block(outline["name"], inputs, self._values_of(index, outline["outputs"]), operators)


GraphSource: TypeAlias = StrPath | bytes | bytearray | memoryview


def load(source: GraphSource, *, spec: str | None = None, function: str = "") -> Graph:
    """Reads a .tosa, .json or .mlir file, or the bytes of one.

    `spec` is the version of a binary that holds none, and `function` chooses one of a .mlir.
    """
    version = None if spec is None else str(spec)
    if isinstance(source, str | os.PathLike):
        return Graph(_native.load(source, version, function))
    if not isinstance(source, bytes | bytearray | memoryview):
        raise TypeError(f"a graph is loaded from a path or from bytes, not {type(source).__name__}")
    content = bytes(source)
    return Graph(_native.parse(content, _format_of(content), version, function))


def as_graph(source: Graph | GraphSource) -> Graph:
    return source if isinstance(source, Graph) else load(source)


def _format_of(content: bytes) -> Format:
    # A FlatBuffer starts with a small offset, whose high byte no text has.
    if b"\0" in content[:8]:
        return "tosa"
    is_json = re.match(rb"\s*\{(?!-#)", content.removeprefix(_BYTE_ORDER_MARK))
    return "json" if is_json else "mlir"
