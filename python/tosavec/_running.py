from collections.abc import Mapping

import numpy.typing as npt

from . import _native
from ._answers import Caller, Result, to_result
from ._arrays import to_arrays
from ._binding import Arrays, bind, bind_inputs, sized_for
from ._errors import Error, Unsupported
from ._graph import Graph, GraphSource, as_graph
from ._implementations import AnyImplementation, open_any


def run(
    graph: Graph | GraphSource,
    inputs: Arrays = (),
    *,
    impl: AnyImplementation = "executor",
    level: str = "8K",
    variables: Mapping[str, npt.ArrayLike] | None = None,
    intermediates: bool = False,
) -> Result:
    """Runs a graph. One that is illegal or unpredictable gives a verdict, and raises nothing.

    `variables` is the state that an earlier result left. With `intermediates`, the result has every
    tensor that the entry block computes. Both need the executor or the oracle.
    """
    graph = as_graph(graph)
    tensors = bind_inputs(graph, inputs, copy=False)
    if None in tensors:
        _check_needs_no_inputs(graph, tensors, level)
    graph = sized_for(graph, tensors)
    state = _bind_variables(graph, variables) if variables else {}
    if impl == "executor" and not intermediates:
        if level not in graph._prepared:
            graph._prepared[level] = _native.prepare(graph._native, level)
        return to_result(graph._prepared[level].run(tensors, state))

    opened = open_any(impl)
    if (state or intermediates) and (isinstance(opened, Caller) or not opened._native.is_built_in):
        raise Error("variables and intermediates need the executor or the oracle")
    if isinstance(opened, Caller):
        return _call(opened, graph, tensors)
    return to_result(
        _native.run(opened._native, graph._native, tensors, level, state, bool(intermediates))
    )


def _check_needs_no_inputs(graph: Graph, tensors: list[_native.Tensor | None], level: str) -> None:
    if graph._native.has_unknown_sizes or graph.validate(level).kind == "valid":
        raise Error(f"input '{graph.inputs[tensors.index(None)].name}' has no data")


def _bind_variables(
    graph: Graph, variables: Mapping[str, npt.ArrayLike]
) -> dict[str, _native.Tensor]:
    operators = (operator for block in graph.blocks for operator in block.operators)
    values = (value for own in operators for value in own.inputs + own.outputs)
    declared = {value.variable: value for value in values if value.variable}
    for name in variables.keys() - declared.keys():
        raise Error(f"the graph has no variable '{name}': its variables are {sorted(declared)}")
    return {
        name: bind(graph, declared[name], data, "variable", copy=False)
        for name, data in variables.items()
    }


def _call(caller: Caller, graph: Graph, tensors: list[_native.Tensor | None]) -> Result:
    answer = caller(graph._native, tensors)
    if caller.first_crash:
        raise caller.first_crash
    if answer.status == "valid":
        return Result("valid", [array.copy() for array in to_arrays(list(answer.outputs))])
    if answer.status == "error":
        return Result("error", [], detail=answer.message)
    if answer.status == "unpredictable":
        return Result("unpredictable", [], detail=answer.message)
    failure = Unsupported if answer.status in ("unsupported", "uncarried") else Error
    raise failure(f"{caller.name}: {answer.message}")
