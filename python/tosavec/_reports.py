"""How tests went, with the keys of the command's JSON report."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from . import _native
from ._errors import Error
from ._graph import VerdictKind
from ._options import StrPath


class Assessment:
    """How one test went. It is true only if the test passed: a skip is no pass."""

    def __init__(self, entry: dict[str, Any]) -> None:
        self.details = entry
        """The test's entry in the JSON report, whole."""
        self.name: str = entry["name"]
        self.status: Literal["pass", "fail", "skip"] = entry["status"]
        self.verdict: VerdictKind | None = entry.get("verdict")
        """None for a test that was not judged."""
        self.rule: str = entry.get("rule", "")
        self.reason: str = entry.get("reason", "")
        """Why it failed or was skipped."""
        self.operator: str = entry.get("operator", "")
        """With its type row, as "CAST i8,f16". For a failure, the first that is wrong."""
        self.undecided: bool = entry.get("undecided", False)
        self.largest_error: float | None = entry.get("largest_error")
        self.share_of_bound: float | None = entry.get("share_of_bound")
        self.layers: list[dict[str, Any]] = entry.get("layers", [])

    @property
    def passed(self) -> bool:
        return self.status == "pass"

    @property
    def failed(self) -> bool:
        return self.status == "fail"

    @property
    def skipped(self) -> bool:
        return self.status == "skip"

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"<{self.status.upper()} {self.name}: {self.reason or self.verdict}>"


class Report:
    """How several tests went. It is true where the command's exit status would be 0."""

    def __init__(
        self,
        tests: Iterable[Assessment],
        run: dict[str, Any] | None = None,
        allow_skips: bool = False,
    ) -> None:
        self.tests = list(tests)
        self.run = run
        """What was tested, and how."""
        self._allows_skips = bool(allow_skips)
        self.failures = [test for test in self.tests if test.failed]
        self.total = len(self.tests)
        self.passed = sum(test.passed for test in self.tests)
        self.failed = len(self.failures)
        self.skipped = sum(test.skipped for test in self.tests)
        self.undecided = sum(test.skipped and test.undecided for test in self.tests)

    def save(self, path: StrPath) -> None:
        """By the name's ending: .json, .html, or .xml for JUnit."""
        form = {".json": "json", ".html": "html", ".xml": "junit"}.get(Path(path).suffix.lower())
        if form is None:
            raise Error(f"{path}: the name should end in .json, .html or .xml")
        _native.write_output(path, _native.render(self._text(), form).encode())

    def __bool__(self) -> bool:
        return _native.exit_status(self._text(), self._allows_skips) == 0

    def __str__(self) -> str:
        """The summary that the command prints."""
        return _native.render(self._text(), "summary").rstrip()

    def __repr__(self) -> str:
        first = f"; first {self.failures[0]!r}" if self.failures else ""
        return (
            f"<Report: {self.passed} passed, {self.failed} failed, {self.skipped} skipped{first}>"
        )

    def _text(self) -> str:
        tests = [test.details for test in self.tests]
        return json.dumps({"passed": self.passed, "run": self.run, "tests": tests})


def parse_report(text: str, allow_skips: bool = False) -> Report:
    report = json.loads(text)
    return Report(map(Assessment, report["tests"]), report["run"], allow_skips)


def skip(name: str, reason: str) -> Assessment:
    texts = {"name": name, "path": name, "reason": reason, "cause": reason}
    return Assessment(texts | {"status": "skip", "why": {"symptom": "unsupported", "rule": reason}})
