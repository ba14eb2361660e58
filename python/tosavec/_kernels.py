from collections.abc import Callable, Mapping
from typing import Any

from . import _native
from ._answers import Result, to_result
from ._arrays import Array, to_arrays
from ._binding import bind, bind_inputs, in_order
from ._errors import NotCarried, Unsupported
from ._graph import Graph

# tosavec runs these itself, as they compute nothing.
_WALKED = {
    "CONST",
    "CONST_SHAPE",
    "IDENTITY",
    "COND_IF",
    "WHILE_LOOP",
    "VARIABLE",
    "VARIABLE_READ",
    "VARIABLE_WRITE",
}


class Kernels:
    """An implementation made of one function for each operator. tosavec walks the graph.

    A kernel is called as `kernel(operator, *inputs)`, and returns its output, or a tuple of them.
    Illegal graphs are skipped. So is one with any other operator, unless `fill_in` lets the
    executor compute those.
    """

    def __init__(self, kernels: Mapping[str, Callable[..., Any]], *, fill_in: bool = False) -> None:
        self.kernels = {_native.operator_name(name): kernel for name, kernel in kernels.items()}
        self.fill_in = fill_in

    def __call__(self, graph: Graph, inputs: list[Array]) -> Result:
        self._check_supported(graph)

        def compute(block: int, index: int, operands: list[Any]) -> list[_native.Tensor] | None:
            operator = graph.blocks[block].operators[index]
            if operator.name not in self.kernels:
                return None
            returned = self.kernels[operator.name](operator, *to_arrays(operands))
            outputs = in_order(returned, operator.outputs, "output")
            return [
                bind(graph, value, data, f"{operator.name}'s output", copy=True)
                for value, data in zip(operator.outputs, outputs, strict=True)
            ]

        tensors = bind_inputs(graph, inputs, copy=False)
        return to_result(_native.run_kernels(graph._native, tensors, compute))

    def _check_supported(self, graph: Graph) -> None:
        if graph.validate("none").kind != "valid":
            raise NotCarried("kernels are not given illegal graphs")
        used = {operator.name for block in graph.blocks for operator in block.operators} - _WALKED
        if graph.version.startswith("1.1"):
            # tosavec computes the shapes too.
            used = {name for name in used if name != "DIM" and not name.endswith("_SHAPE")}
        missing = used - self.kernels.keys()
        # A pass that no kernel had a part in would say nothing.
        if missing == used or (missing and not self.fill_in):
            raise Unsupported(f"there is no kernel for {', '.join(sorted(missing)) or 'it'}")
