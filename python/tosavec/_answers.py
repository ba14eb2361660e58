"""What a user's function gives back, or raises, as the judge takes it."""

from __future__ import annotations

import traceback
import types
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from . import _native
from ._arrays import Array, to_arrays
from ._binding import Arrays, bind, in_order
from ._errors import Error, IllegalGraph, NotCarried, Unpredictable
from ._graph import Graph, Verdict, VerdictKind


@dataclass(frozen=True, eq=False)
class Result:
    """What `run` gives. Its arrays are the caller's own: they share nothing, and can be written."""

    verdict: VerdictKind
    outputs: list[Array]
    """In the graph's order; empty unless the verdict is "valid"."""
    rule: str = ""
    detail: str = ""
    variables: dict[str, Array] = field(default_factory=dict)
    """The state to hand to the next run."""
    intermediates: dict[str, Array] = field(default_factory=dict, repr=False)


Returned: TypeAlias = Arrays | Result | None
Function: TypeAlias = Callable[[Graph, list[Array]], Returned]


@dataclass(frozen=True)
class Answer:
    """Read by the native module."""

    status: str
    """A verdict, "unsupported", "uncarried", "unusable" or "crashed"."""
    outputs: list[_native.Tensor] = field(default_factory=list)
    message: str = ""
    site: str = ""


def answer_of(graph: Graph, returned: Returned) -> Answer:
    """No outputs stand for a refusal. Outputs are copied, as a function may reuse its buffers."""
    if isinstance(returned, Result):
        if returned.verdict != "valid":
            return Answer(returned.verdict, message=returned.detail or returned.rule)
        returned = returned.outputs
    is_empty = isinstance(returned, list | tuple | Mapping) and len(returned) == 0
    if (returned is None or is_empty) and _owes_outputs(graph):
        return Answer("error", message="it gave no outputs")
    outputs = []
    try:
        arrays = in_order([] if returned is None else returned, graph.outputs, "output")
        for value, data in zip(graph.outputs, arrays, strict=True):
            if data is None:
                raise Error(f"there is no result for output '{value.name}'")
            outputs.append(bind(graph, value, data, "output", copy=True))
    except Error as error:
        return Answer("unusable", message=str(error))
    return Answer("valid", outputs)


def _owes_outputs(graph: Graph) -> bool:
    """False only for a legal graph that has none."""
    return bool(graph.outputs) or graph.validate("none").kind != "valid"


class Caller:
    """Calls a function for the native module. It lets through only what is no Exception."""

    def __init__(self, function: Function, name: str) -> None:
        self.function = function
        self.name = name
        self.first_crash: Exception | None = None

    def __call__(self, native: _native.Graph, inputs: list[_native.Tensor | None]) -> Answer:
        graph = Graph(native)
        try:
            return answer_of(graph, self.function(graph, to_arrays(inputs)))
        except IllegalGraph as refusal:
            return Answer("error", message=str(refusal))
        except Unpredictable as refusal:
            return Answer("unpredictable", message=str(refusal))
        except NotCarried as lack:
            return Answer("uncarried", message=str(lack))
        except NotImplementedError as lack:
            return Answer("unsupported", message=str(lack) or "it does not support this")
        except Exception as crash:
            self.first_crash = self.first_crash or crash
            site = _site_of(crash.__traceback__)
            message = f"{type(crash).__name__}: {crash} (at {site})"
            return Answer("crashed", message=message.encode(errors="replace").decode(), site=site)


def _site_of(trace: types.TracebackType | None) -> str:
    """The innermost place outside this package, by which crashes are grouped."""
    frames = [(frame.f_code, line) for frame, line in traceback.walk_tb(trace)]
    package = Path(__file__).parent
    outside = [own for own in frames if Path(own[0].co_filename).parent != package]
    code, line = (outside or frames)[-1]
    return f"{Path(code.co_filename).name}:{line} in {code.co_name}"


def to_result(native: _native.Result) -> Result:
    verdict, outputs, variables, intermediates = native
    kind, rule, detail = Verdict(*verdict)
    return Result(
        kind, to_arrays(outputs), rule, detail, _by_name(variables), _by_name(intermediates)
    )


def _by_name(tensors: dict[str, Any]) -> dict[str, Array]:
    return dict(zip(tensors, to_arrays(list(tensors.values())), strict=True)) if tensors else {}
