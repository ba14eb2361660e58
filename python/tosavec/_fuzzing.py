from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from . import _native
from ._answers import Caller
from ._cases import Case, load_case
from ._errors import Error
from ._implementations import AnyImplementation, Implementation, open_pair
from ._options import Names, StrPath, Types, device_options, to_names, to_seed, whole_number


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
    """It is true if nothing was found."""

    cases: int
    valid: int
    skipped: int
    seconds: float
    type_rows: int
    findings: list[Finding]

    def __bool__(self) -> bool:
        return not self.findings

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
        "time": whole_number("time", time, 1),
        "reduce_time": whole_number("reduce_time", reduce_time, 0),
        "op": to_names(op),
        "cases": cases,
        "seed": to_seed(seed),
        "spec": "" if spec is None else str(spec),
        "corpus": corpus,
        "findings": findings,
        "first": bool(first),
    }
    report = _native.fuzz(options, {own.name: own for own in pair if isinstance(own, Caller)})
    found = [Finding(**own | {"path": Path(own["path"])}) for own in report.pop("findings")]
    campaign = Campaign(**report, findings=found)
    # Two implementations that refuse an illegal graph have compared no result.
    compared = campaign.cases - campaign.skipped if cases == "near-legal" else campaign.valid
    if compared == 0 and not found:
        raise Error("nothing was compared: no case could be drawn and run by both implementations")
    return campaign
