"""Turns a selection of cases into tests.

@pytest.mark.tosa_cases(op="ADD", size="smoke")
def test_add(tosa_case):
    tosavec.check(tosa_case, my_implementation)
"""

from __future__ import annotations

from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

import tosavec

_MARKER = "tosa_cases"
_FIXTURE = "tosa_case"
# A property of a test's report, which reaches the main process under pytest-xdist too.
_NOT_JUDGED = ("tosavec", "not judged")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tosavec")
    group.addoption(
        "--tosa-size", choices=("smoke", "conformance", "full"), help="in place of each marker's"
    )
    group.addoption("--tosa-seed", type=int, help="in place of each marker's")
    group.addoption(
        "--tosa-allow-skips", action="store_true", help="let a run with skipped cases succeed"
    )
    group.addoption("--tosa-strict", action="store_true", help="fail a case that would be skipped")
    group.addoption(
        "--tosa-save", type=Path, metavar="DIR", help="write each failing case as a test folder"
    )
    group.addoption(
        "--tosa-reference-model",
        action="store_true",
        help="put tosavec in the place of Arm's module tosa_reference_model",
    )


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    # Before any conftest.py can import Arm's.
    if early_config.known_args_namespace.tosa_reference_model:
        tosavec.reference_model.install()


class _SkipCount:
    """A skip is no pass, so a run that left cases unjudged does not end with status 0."""

    def __init__(self) -> None:
        self.count = 0

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.count += report.skipped and _NOT_JUDGED in report.user_properties

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.count and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.count:
            terminalreporter.write_line(
                f"tosavec: cases that were not judged: {self.count}. "
                "Narrow the marker's filters, or pass --tosa-allow-skips."
            )


def pytest_configure(config: pytest.Config) -> None:
    if not config.getoption("tosa_allow_skips"):
        config.pluginmanager.register(_SkipCount())
    config.addinivalue_line(
        "markers",
        f"{_MARKER}(*selections, **filters): run the test with each case as `{_FIXTURE}`. "
        "It takes the keywords of tosavec.cases(), what that returns, or paths of stored tests",
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    marker = metafunc.definition.get_closest_marker(_MARKER)
    if marker is None:
        return
    if _FIXTURE not in metafunc.fixturenames:
        pytest.fail(f"{metafunc.definition.name} needs an argument `{_FIXTURE}`", pytrace=False)
    try:
        selection = _select(marker, metafunc.config)
    except tosavec.Error as error:
        raise pytest.Collector.CollectError(f"{metafunc.definition.name}: {error}") from None
    # Slices of one, so that each case is in memory only while its test runs.
    slices = [selection[index : index + 1] for index in range(len(selection))]
    metafunc.parametrize(_FIXTURE, slices, ids=selection.names, indirect=True)


def _select(marker: pytest.Mark, config: pytest.Config) -> tosavec.Cases:
    selection = tosavec.Cases([])
    for given in marker.args:
        selection += given if isinstance(given, tosavec.Cases) else tosavec.load_cases(given)
    if marker.kwargs or not marker.args:
        options = {"size": config.getoption("tosa_size"), "seed": config.getoption("tosa_seed")}
        chosen = {name: value for name, value in options.items() if value is not None}
        selection += tosavec.cases(**{**marker.kwargs, **chosen})
    return selection


@pytest.fixture
def tosa_case(request: pytest.FixtureRequest) -> tosavec.Case:
    """Each case that the test's `tosa_cases` marker selects."""
    if not hasattr(request, "param"):
        pytest.fail(f"`{_FIXTURE}` needs the marker @pytest.mark.{_MARKER}(...)", pytrace=False)
    selection: tosavec.Cases = request.param
    try:
        return selection[0]
    except tosavec.Unsupported as lack:
        raise tosavec.Skipped(str(lack)) from None


# The older kind of wrapper, as every pytest in the environment loads this plugin.
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, None]:
    raised = call.excinfo.value if call.excinfo else None
    report: pytest.TestReport = (yield).get_result()
    if isinstance(raised, tosavec.Skipped) and raised.is_within_claim:
        report.user_properties.append(_NOT_JUDGED)
        if item.config.getoption("tosa_strict"):
            report.outcome = "failed"
            report.longrepr = f"skipped, under --tosa-strict: {raised}"
    elif report.failed and call.when == "call":
        _save_case(item, report)


def _save_case(item: pytest.Item, report: pytest.TestReport) -> None:
    folder = item.config.getoption("tosa_save")
    case = getattr(item, "funcargs", {}).get(_FIXTURE)
    if folder is None or not isinstance(case, tosavec.Case):
        return
    place = item.config.invocation_params.dir / folder / case.name
    try:
        case.save(place)
        report.sections.append(("tosavec", f"the case is in {place}"))
    except tosavec.Error as error:
        report.sections.append(("tosavec", f"the case was not saved: {error}"))
