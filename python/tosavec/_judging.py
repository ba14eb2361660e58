"""Judging by the specification: `verify`, `diff`, `check` and `reduce`."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from . import _native
from ._answers import Caller, Returned, answer_of
from ._cases import Case, Cases, load_case, load_cases
from ._errors import Error, Mismatch, Skipped, Unsupported
from ._implementations import AnyImplementation, open_pair, to_native
from ._options import Names, StrPath, Types, device_options, judge_options, whole_number
from ._reports import Assessment, Report, parse_assessments, skip

# `diff` holds no more than this in memory, but enough to fill its threads and a compiler's packs.
_BATCH_CASES = 512
_BATCH_BYTES = 1 << 27
_MOST_LINES_SHOWN = 20

Selection: TypeAlias = Case | StrPath | Iterable[Case]


def verify(
    case: Case | StrPath,
    outputs: Returned,
    *,
    atol: float | None = None,
    rtol: float | None = None,
    layers: bool = False,
) -> Assessment:
    """Judges outputs that were made elsewhere. No outputs stand for refusing the graph.

    `atol` and `rtol` put your own tolerance in the place of the specification's rules.
    """
    case = _as_case(case)
    answer = answer_of(case.graph, outputs)
    text = _native.verify(case._native, answer, judge_options(atol, rtol, layers))
    return parse_assessments(text)[0]


def diff(
    cases: Selection,
    a: AnyImplementation = "executor",
    b: AnyImplementation = "oracle",
    *,
    atol: float | None = None,
    rtol: float | None = None,
    layers: bool = False,
    dtype: Types = None,
    profile: Names = None,
    extension: Names = None,
    config: StrPath | None = None,
) -> Report:
    """Runs each case on both, and says which is wrong where they differ.

    The last four keywords describe a device. A case that it does not claim is skipped.
    """
    options = judge_options(atol, rtol, layers) | device_options(config, profile, extension, dtype)
    first, second = (to_native(opened) for opened in open_pair(a, b))
    tests: list[Assessment] = []
    for batch in _batches(_each_case(cases)):
        natives = [own._native for own in batch if isinstance(own, Case)]
        judged = iter(parse_assessments(_native.diff(natives, first, second, options)))
        tests += [next(judged) if isinstance(own, Case) else own for own in batch]
    if not tests:
        raise Error("nothing to run: there are no cases")
    return Report(tests)


def check(
    case: Case | StrPath,
    impl: AnyImplementation,
    *,
    atol: float | None = None,
    rtol: float | None = None,
) -> Assessment:
    """An assertion for a test: raises `Mismatch` if `impl` is wrong, and `Skipped` for a skip."""
    __tracebackhide__ = True
    case = _as_case(case)
    opened, oracle = open_pair(impl, "oracle")
    options = judge_options(atol, rtol)
    text = _native.diff([case._native], to_native(opened), to_native(oracle), options)
    assessment = parse_assessments(text)[0]
    if assessment.skipped:
        raise Skipped(assessment.reason)
    if assessment.failed:
        crash = opened.first_crash if isinstance(opened, Caller) else None
        raise Mismatch(_explain(case, assessment)) from crash
    return assessment


@dataclass(frozen=True)
class Reduction:
    case: Case
    """The smallest that fails alike, with the oracle's results."""
    reason: str
    attempts: int
    finished: bool
    """False if the time ran out before every step had been tried."""


def reduce(
    case: Case | StrPath,
    a: AnyImplementation = "executor",
    b: AnyImplementation = "oracle",
    *,
    time: float = 120,
    atol: float | None = None,
    rtol: float | None = None,
    dtype: Types = None,
    profile: Names = None,
    extension: Names = None,
    config: StrPath | None = None,
) -> Reduction:
    """Shrinks a case on which the two differ, for up to `time` seconds."""
    options = judge_options(atol, rtol) | device_options(config, profile, extension, dtype)
    options["time"] = whole_number("time", time, 1)
    first, second = (to_native(opened) for opened in open_pair(a, b))
    native = _as_case(case)._native
    smaller, reason, attempts, finished = _native.reduce(native, first, second, options)
    return Reduction(Case._of(smaller), reason, attempts, finished)


def _as_case(case: Case | StrPath) -> Case:
    if isinstance(case, str | os.PathLike):
        return load_case(case)
    if not isinstance(case, Case):
        raise TypeError(f"expected a Case or a path, not {type(case).__name__}")
    return case


def _each_case(selection: Selection) -> Iterator[Case | Assessment]:
    """A stored test that uses something we lack comes as its skip."""
    if isinstance(selection, str | os.PathLike):
        selection = load_cases(selection)
    if not isinstance(selection, Cases):
        yield from map(_as_case, selection if isinstance(selection, Iterable) else [selection])
        return
    for index, name in enumerate(selection.names):
        try:
            yield selection[index]
        except Unsupported as lack:
            yield skip(name, str(lack))


def _batches(items: Iterator[Case | Assessment]) -> Iterator[list[Case | Assessment]]:
    batch: list[Case | Assessment] = []
    size = 0
    for item in items:
        batch.append(item)
        size += item._native.byte_size if isinstance(item, Case) else 0
        if len(batch) == _BATCH_CASES or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _explain(case: Case, failure: Assessment) -> str:
    parts = [f"{case.name}\n{failure.reason}"]
    if errors := failure.details.get("errors"):
        heading = f"{errors['wrong']} wrong in {errors['shape']} (# all, + some, . none):"
        parts.append(_shortened([heading, *errors["map"]]))
    parts.append(_shortened(str(case.graph).splitlines()))
    if case._recipe:
        spec, level, seed = case._recipe
        parts.append(f"case = tosavec.cases(name={case.name!r}, {seed=}, {spec=}, {level=})[0]")
    return "\n\n".join(parts)


def _shortened(lines: list[str]) -> str:
    more = len(lines) - _MOST_LINES_SHOWN
    return "\n".join(lines[:_MOST_LINES_SHOWN] + ([f"and {more} more lines"] if more > 0 else []))
