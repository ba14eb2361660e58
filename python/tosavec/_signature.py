"""An operator's entry in the table, as a builder uses it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._errors import Error
from ._graph import Value
from ._types import DTYPES, type_name

# For each element of these attributes, where they are left out.
_NEUTRAL = {"pad": 0, "out_pad": 0, "stride": 1, "dilation": 1}


class Signature:
    def __init__(self, entry: dict[str, Any]) -> None:
        self.name: str = entry["name"]
        self._inputs: list[dict[str, Any]] = entry["inputs"]
        self._outputs: list[dict[str, Any]] = entry["outputs"]
        self._attribute_lengths: dict[str, int] = entry["attribute_lengths"]
        self._rows: list[list[str]] = entry["rows"]
        self._accumulator_column: int = entry["accumulator_column"]

    def sort_arguments(
        self, operands: Sequence[Any], keywords: dict[str, Any]
    ) -> tuple[list[Any], dict[str, Any]]:
        """The operands in order, and the attributes. Zero points and the like default to 0."""
        attributes = dict(keywords)
        takes_list = any(operand["is_list"] for operand in self._inputs)
        if len(operands) > len(self._inputs) and not takes_list:
            raise self._misuse(f"{len(operands)} operands are too many")
        given = list(operands)
        for operand in self._inputs[len(operands) :]:
            if operand["is_list"]:
                given += attributes.pop(operand["name"], [])
            elif operand["is_optional"] and operand["name"] not in attributes:
                break
            elif operand["name"] in attributes or operand["is_scalar"]:
                given.append(attributes.pop(operand["name"], 0))
            else:
                raise self._misuse(f"the operand '{operand['name']}' is missing")
        for index, data in enumerate(given):
            if self._input(index)["is_scalar"] and not isinstance(data, Value):
                given[index] = data.reshape(-1) if _is_typed(data) else np.ravel(data).tolist()
        if "block_size" in self._attribute_lengths:
            size = 32 if len(given) == len(self._inputs) else 1
            attributes.setdefault("block_size", f"BLOCK_SIZE_{size}")
        return given, self._completed(attributes)

    def choose_types(
        self, operands: list[Any], attributes: dict[str, Any], output_type: str | None
    ) -> tuple[list[str | None], list[str]]:
        """Those of the inputs and of the outputs. It fills in `acc_type` where that follows."""
        known: dict[int, str] = {}
        for index, data in enumerate(operands):
            if isinstance(data, Value):
                known.setdefault(self._input(index)["column"], data.type)
        if output_type is not None:
            known.setdefault(self._outputs[0]["column"], output_type)
        if "acc_type" in attributes:
            attributes["acc_type"] = type_name(attributes["acc_type"])
            known.setdefault(self._accumulator_column, attributes["acc_type"])
        known.pop(-1, None)
        rows = [row for row in self._rows if all(row[at] == own for at, own in known.items())]
        has_optional = len(operands) >= len(self._inputs)
        for own in self._inputs:
            if own["is_optional"]:
                rows = [row for row in rows if (row[own["column"]] is not None) == has_optional]
        for index, data in enumerate(operands):
            column = self._input(index)["column"]
            if _is_typed(data) and column >= 0 and not self._input(index)["is_optional"]:
                # An array of another type is converted if its values fit.
                rows = [row for row in rows if DTYPES[row[column]] == data.dtype] or rows

        def type_in(column: int, what: str) -> str:
            types = [known[column]] if column in known else sorted({row[column] for row in rows})
            if not types or (not rows and output_type is None):
                raise Error(f"{self.name} has no type row for {', '.join(known.values())}")
            if len(types) > 1:
                raise Error(f"{self.name}: {what} may be {' or '.join(types)}, so give it")
            return types[0]

        outputs = [
            (None if own["is_scale"] else output_type)
            or own["type"]
            or type_in(own["column"], "dtype")
            for own in self._outputs
            if (output_type or own["type"] or own["column"] >= 0)
            and (has_optional or not own["is_optional"])
        ]
        if "acc_type" in self._attribute_lengths and "acc_type" not in attributes:
            attributes["acc_type"] = type_in(self._accumulator_column, "acc_type")
        inputs = [
            own["type"] if own["column"] < 0 else type_in(own["column"], f"{own['name']}'s type")
            for own in map(self._input, range(len(operands)))
        ]
        return inputs, outputs

    def _input(self, index: int) -> dict[str, Any]:
        """A list takes all positions from its own on."""
        return self._inputs[min(index, len(self._inputs) - 1)]

    def _completed(self, attributes: dict[str, Any]) -> dict[str, Any]:
        for name in attributes.keys() - self._attribute_lengths.keys():
            raise self._misuse(f"'{name}' is unknown, or is given twice")
        neutral = {
            name: [_NEUTRAL[name]] * length
            for name, length in self._attribute_lengths.items()
            if name in _NEUTRAL
        }
        plain = {name: own.tolist() if _is_typed(own) else own for name, own in attributes.items()}
        return neutral | plain

    def _misuse(self, problem: str) -> Error:
        names = [operand["name"] for operand in self._inputs]
        names += [f"{name}=" for name in self._attribute_lengths]
        return Error(f"{self.name}({', '.join(names)}): {problem}")


def _is_typed(data: Any) -> bool:
    return isinstance(data, np.ndarray | np.generic)
