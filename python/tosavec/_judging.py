"""Judging by the specification: `verify`, `diff`, `check` and `reduce`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias, cast

from . import _native
from ._answers import Caller, Returned, answer_of
from ._cases import Case, Cases, load_case
from ._errors import Error, Mismatch, Skipped, Unsupported
from ._implementations import AnyImplementation, open_pair, to_native
from ._options import Names, StrPath, Types, device_options, seconds
from ._reports import Assessment, Report, parse_report, skip

# `diff` holds no more than this in memory, but enough to fill its threads and a compiler's packs.
_BATCH_CASES = 512
_BATCH_BYTES = 1 << 27
_MOST_LINES_SHOWN = 20

Selection: TypeAlias = Case | StrPath | Iterable[Case]


def verify(
    case: Case | StrPath,
    outputs: Returned | Sequence[Returned],
    *,
    atol: float | None = None,
    rtol: float | None = None,
    layers: bool = False,
) -> Assessment:
    """Judges outputs that were made elsewhere. No outputs stand for refusing the graph.

    `atol` and `rtol` put your own tolerance in the place of the specification's rules. For a case
    of several steps, `outputs` lists those of each.
    """
    case = _as_case(case)
    each = cast("Sequence[Returned]", outputs if case.steps > 1 else [outputs])
    if not isinstance(each, Sequence) or len(each) != case.steps:
        raise Error(f"the case has {case.steps} steps: give a list with the outputs of each")
    answers = [answer_of(case.graph, own) for own in each]
    options = {"atol": atol, "rtol": rtol, "layers": bool(layers)}
    return _only(_native.verify(case._native, answers, options))


def diff(
    cases: Selection,
    a: AnyImplementation = "executor",
    b: AnyImplementation = "oracle",
    *,
    atol: float | None = None,
    rtol: float | None = None,
    layers: bool = False,
    allow_skips: bool = False,
    dtype: Types = None,
    profile: Names = None,
    extension: Names = None,
    config: StrPath | None = None,
) -> Report:
    """Runs each case on both, and says which is wrong where they differ.

    The last four keywords describe a device. A case that it does not claim is skipped.
    """
    options = device_options(config, profile, extension, dtype)
    options |= {"atol": atol, "rtol": rtol, "layers": bool(layers)}
    first, second = (to_native(opened) for opened in open_pair(a, b))
    if isinstance(cases, str | os.PathLike):
        return parse_report(_native.diff([], first, second, options | {"path": cases}), allow_skips)
    tests: list[Assessment] = []
    part = Report([])
    for batch in _batches(_each_case(cases)):
        if natives := [own._native for own in batch if isinstance(own, Case)]:
            part = parse_report(_native.diff(natives, first, second, options))
        judged = iter(part.tests)
        tests += [next(judged) if isinstance(own, Case) else own for own in batch]
    if not tests:
        raise Error("nothing to run: there are no cases")
    return Report(tests, part.run, allow_skips)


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
    options = {"atol": atol, "rtol": rtol}
    assessment = _only(_native.diff([case._native], to_native(opened), to_native(oracle), options))
    if assessment.skipped:
        raise Skipped(assessment.reason, assessment.details["why"]["symptom"] != "not-carried")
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
    options = device_options(config, profile, extension, dtype)
    options |= {"atol": atol, "rtol": rtol, "time": seconds(time)}
    first, second = (to_native(opened) for opened in open_pair(a, b))
    native = _as_case(case)._native
    smaller, reason, attempts, finished = _native.reduce(native, first, second, options)
    return Reduction(Case._of(smaller), reason, attempts, finished)


def _only(report: str) -> Assessment:
    (assessment,) = parse_report(report).tests
    if assessment.details.get("unreadable"):
        raise Error(assessment.reason)
    return assessment


def _as_case(case: Case | StrPath) -> Case:
    if isinstance(case, str | os.PathLike):
        return load_case(case)
    if not isinstance(case, Case):
        raise TypeError(f"expected a Case or a path, not {type(case).__name__}")
    return case


def _each_case(selection: Case | Iterable[Case]) -> Iterator[Case | Assessment]:
    """A stored test that uses something we lack comes as its skip."""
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
