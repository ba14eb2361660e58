"""Tests in memory: generated, read from folders, or made of a user's graph."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Literal, overload

from . import _native
from ._arrays import Array, to_arrays
from ._binding import Arrays, bind_inputs, sized_for
from ._errors import Error
from ._graph import Graph, GraphSource, VerdictKind, as_graph
from ._options import Names, StrPath, Types, device_options, to_names, to_seed


class Case:
    """A graph with its inputs and what is expected of it. Its arrays are read-only.

    Made of your own graph, it copies `inputs`, makes up any that are missing from `seed`, and
    expects what the executor gives.
    """

    def __init__(
        self,
        graph: Graph | GraphSource,
        inputs: Arrays | None = None,
        *,
        name: str = "case",
        level: str = "8K",
        seed: int = 0,
    ) -> None:
        graph = as_graph(graph)
        tensors = bind_inputs(graph, {} if inputs is None else inputs, copy=True)
        sized = sized_for(graph, tensors)
        self._native = _native.assemble(name, sized._native, tensors, level, to_seed(seed))
        self._recipe: tuple[str, str, int] | None = None

    @classmethod
    def _of(cls, native: _native.Case, recipe: tuple[str, str, int] | None = None) -> Case:
        """`recipe` is the spec, the level and the seed of one that was generated."""
        case = cls.__new__(cls)
        case._native = native
        case._recipe = recipe
        return case

    @property
    def name(self) -> str:
        return self._native.name

    @cached_property
    def graph(self) -> Graph:
        return Graph(self._native.graph)

    @property
    def inputs(self) -> list[Array]:
        """In the graph's order. In a case that is not valid, one that has no data is None."""
        return to_arrays(self._native.inputs)

    @property
    def expected(self) -> list[Array]:
        """The outputs; empty unless the case is valid and has them.

        Floating-point results may rightly differ from these, so judge them with `verify`.
        """
        return to_arrays(self._native.expected)

    @property
    def verdict(self) -> VerdictKind:
        """The verdict that is expected."""
        return self._native.verdict[0]

    @property
    def rule(self) -> str:
        """The rule that it breaks, if it is not valid."""
        return self._native.verdict[1]

    @property
    def level(self) -> str:
        return self._native.level

    @property
    def notes(self) -> list[str]:
        """What you should know of how it was read, such as which inputs were made up."""
        return self._native.notes

    @property
    def steps(self) -> int:
        """How often its graph is called, with its variables kept."""
        return self._native.steps

    def with_steps(
        self, steps: int | Sequence[Arrays], carry: Mapping[str | int, str | int] | None = None
    ) -> Case:
        """The same case, called several times.

        `steps` is their number, or the inputs that change in the second step, the third and so on.
        `carry` feeds outputs to the next step's inputs, each by name or by place.
        """
        if isinstance(steps, int) and steps < 1:
            raise Error(f"steps should be 1 or more, not {steps}")
        changes: Sequence[Arrays] = [{}] * (steps - 1) if isinstance(steps, int) else steps
        later = [bind_inputs(self.graph, inputs, copy=True) for inputs in changes]
        pairs = [f"{output}={target}" for output, target in (carry or {}).items()]
        return Case._of(self._native.with_steps(later, pairs))

    def save(self, folder: StrPath) -> None:
        """As a test folder, which the command and `load_case` read."""
        self._native.save(folder)

    def __repr__(self) -> str:
        return f"<Case {self.name}>"


class Cases(Sequence[Case]):
    """A selection that holds only names. A case is made each time that it is asked for."""

    def __init__(self, entries: Iterable[tuple[str, Callable[[], Case]]]) -> None:
        self._entries = list(entries)

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self._entries]

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[Case]:
        return (make() for _, make in self._entries)

    @overload
    def __getitem__(self, key: int | str) -> Case: ...

    @overload
    def __getitem__(self, key: slice) -> Cases: ...

    def __getitem__(self, key: int | str | slice) -> Case | Cases:
        if isinstance(key, slice):
            return Cases(self._entries[key])
        if isinstance(key, str):
            return dict(self._entries)[key]()
        return self._entries[key][1]()

    def __add__(self, other: Cases) -> Cases:
        return Cases(self._entries + other._entries)

    def __repr__(self) -> str:
        return f"<{len(self)} cases>"


def cases(
    *,
    op: Names = None,
    dtype: Types = None,
    kind: Names = None,
    size: Literal["smoke", "conformance", "full"] = "conformance",
    seed: int = 0,
    spec: str = "1.0",
    level: str = "8K",
    profile: Names = None,
    extension: Names = None,
    config: StrPath | None = None,
    budget: int = 0,
    shard: str = "1/1",
    name: Names = None,
    check: bool = True,
) -> Cases:
    """The tests that `tosavec gen` writes for the flags of the same names, with no files.

    The oracle confirms each expected result, unless `check` is false.
    """
    spec, seed = str(spec), to_seed(seed)
    if name is not None and (budget or shard != "1/1"):
        raise Error("name goes with neither budget nor shard")
    names = to_names(name)
    if not names:
        filters = device_options(config, profile, extension, dtype) | {
            "op": to_names(op),
            "kind": to_names(kind),
            "size": size,
            "spec": spec,
            "level": level,
            "budget": budget,
            "shard": shard,
        }
        paths, notes = _native.plan(filters)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        names = [path.rpartition("/")[2] for path in paths]
    return Cases((own, partial(_generate, own, spec, level, seed, bool(check))) for own in names)


def _generate(name: str, spec: str, level: str, seed: int, check: bool) -> Case:
    return Case._of(_native.generate(name, spec, level, seed, check), (spec, level, seed))


def load_cases(
    *paths: StrPath, seed: int = 0, spec: str | None = None, function: str = ""
) -> Cases:
    """The tests in suites, test folders or graph files. Missing inputs are made from `seed`."""
    locations = _native.find_stored(paths, function)
    if not locations:
        raise Error(f"no test was found in {', '.join(os.fspath(path) for path in paths)}")
    version = None if spec is None else str(spec)
    return Cases((own.name, partial(_read, own, version, to_seed(seed))) for own in locations)


def _read(location: _native.Location, spec: str | None, seed: int) -> Case:
    return Case._of(location.read(spec, seed))


def load_case(path: StrPath, *, seed: int = 0, spec: str | None = None, function: str = "") -> Case:
    """As `load_cases`, for a path that holds one test."""
    found = load_cases(path, seed=seed, spec=spec, function=function)
    if len(found) > 1:
        raise Error(f"{path}: it holds {len(found)} tests, which load_cases() reads")
    return found[0]
