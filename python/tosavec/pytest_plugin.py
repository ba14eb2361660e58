"""Turns a selection of cases into tests.

@pytest.mark.tosa_cases(op="ADD", size="smoke")
def test_add(tosa_case):
    tosavec.check(tosa_case, my_implementation)
"""

from collections.abc import Generator
from pathlib import Path

import pytest

import tosavec

_MARKER = "tosa_cases"
_FIXTURE = "tosa_case"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tosavec")
    group.addoption(
        "--tosa-size", choices=("smoke", "conformance", "full"), help="in place of each marker's"
    )
    group.addoption("--tosa-seed", type=int, help="in place of each marker's")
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


def pytest_configure(config: pytest.Config) -> None:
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
        if request.config.getoption("tosa_strict"):
            raise
        pytest.skip(str(lack))


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> Generator[None, object, object]:
    __tracebackhide__ = True
    try:
        return (yield)
    except tosavec.Skipped as skip:
        if pyfuncitem.config.getoption("tosa_strict"):
            raise tosavec.Mismatch(f"skipped, under --tosa-strict: {skip}") from None
        raise
    except Exception:
        _save_case(pyfuncitem)
        raise


def _save_case(item: pytest.Function) -> None:
    folder = item.config.getoption("tosa_save")
    case = item.funcargs.get(_FIXTURE)
    if folder is not None and isinstance(case, tosavec.Case):
        place = item.config.invocation_params.dir / folder / case.name
        case.save(place)
        item.add_report_section("call", "tosavec", f"the case is in {place}")
