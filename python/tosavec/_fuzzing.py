from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

from . import _native
from ._answers import Caller
from ._cases import Case, load_case
from ._implementations import HOST, AnyImplementation, Implementation, open_pair
from ._options import Names, StrPath, Types, device_options, seconds, to_names


@dataclass(frozen=True)
class Finding:
    """One cause of failure, as a test folder."""

    path: Path
    reason: str
    implementation: str
    operator: str
    symptom: str
    replay: str
    """The command that shows it again. For a function, that must be able to import it."""
    hits: int
    reduced: bool
    flaky: bool

    @property
    def case(self) -> Case:
        return load_case(self.path)


@dataclass(frozen=True)
class Campaign:
    """It is true if nothing was found, and at least half of its cases were judged."""

    cases: int
    valid: int
    skipped: int
    seconds: float
    type_rows: int
    findings: list[Finding]
    status: int
    """What the command would exit with."""

    def __bool__(self) -> bool:
        return self.status == 0

    def __str__(self) -> str:
        lines = [f"FOUND {finding.reason}\n  {finding.path}" for finding in self.findings]
        counts = f"{self.cases} cases, {len(self.findings)} findings; {self.seconds:.0f} s"
        return "\n".join([*lines, f"{counts}, {self.skipped} skipped, {self.type_rows} type rows"])


def fuzz(
    a: AnyImplementation = "executor",
    b: AnyImplementation = "oracle",
    *,
    time: float = 60,
    op: Names = None,
    cases: Literal["all", "operator", "graph", "near-legal"] = "all",
    seed: int = 0,
    spec: str | None = None,
    corpus: StrPath = "fuzz-corpus",
    findings: StrPath = "findings",
    reduce_time: float = 10,
    first: bool = False,
    allow_skips: bool = False,
    dtype: Types = None,
    profile: Names = None,
    extension: Names = None,
    config: StrPath | None = None,
) -> Campaign:
    """Compares the two on random cases for `time` seconds, and reduces what it finds.

    The keywords are the flags of `tosavec fuzz`. A `seed` of 0 leaves it to chance.
    """
    pair = open_pair(a, b)
    options: dict[str, Any] = {}
    # A campaign has one set of options, so those that were chosen win over a bare name's.
    for given in (b, a):
        options |= given._options if isinstance(given, Implementation) else {}
    options |= device_options(config, profile, extension, dtype) | {
        "a": pair[0].name,
        "b": pair[1].name,
        "time": seconds(time),
        "reduce_time": seconds(reduce_time),
        "op": to_names(op),
        "cases": cases,
        "seed": seed,
        "spec": spec,
        "corpus": corpus,
        "findings": findings,
        "first": bool(first),
        "allow_skips": bool(allow_skips),
    }
    callers = {own.name: own for own in pair if isinstance(own, Caller)}
    report = _native.fuzz(options, callers, HOST)
    report["findings"] = [
        Finding(**own | {"path": Path(own["path"])}) for own in report["findings"]
    ]
    return Campaign(**{field.name: report[field.name] for field in fields(Campaign)})
