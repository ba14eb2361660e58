import ctypes
import json
import subprocess
import threading
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import tosavec


def right(graph, inputs):
    return tosavec.run(graph, inputs).outputs


def off_by_one(graph, inputs):
    return [output ^ 1 for output in right(graph, inputs)]


def crashing(graph, inputs):
    return {}["kernel"]


@pytest.fixture(scope="module")
def legal():
    return tosavec.cases(op="ADD", dtype="int32", kind="positive")[:12]


@pytest.fixture(scope="module")
def illegal():
    return tosavec.cases(op="ADD", dtype="int32", kind="errorif", size="smoke")


def test_verify_names_the_wrong_element(add, pair):
    case = tosavec.Case(add, pair)
    for outputs in ([[11, 22, -27]], {"sum": [11, 22, -27]}, case.expected[0]):
        assert tosavec.verify(case, outputs).passed
    wrong = tosavec.verify(case, [[11, 23, -27]])
    assert wrong.failed and not wrong
    assert wrong.operator.startswith("ADD i32") and "23" in wrong.reason


@pytest.mark.parametrize(
    "outputs", [[], None, [[11, 22]], [[11.0, 22.0, -27.0]], [[11, 22, -27]] * 2, [None], "text"]
)
def test_outputs_that_do_not_fit_fail(add, pair, outputs):
    assert tosavec.verify(tosavec.Case(add, pair), outputs).failed


def test_floats_are_judged_by_the_bounds_or_by_your_tolerance():
    builder = tosavec.Builder()
    graph = builder.graph(builder.op("EXP", builder.input("x", "f32", [2])))
    case = tosavec.Case(graph, [[1.0, 2.0]])
    near = np.nextafter(case.expected[0], np.float32(100))
    assert 0 < tosavec.verify(case, near).share_of_bound < 1
    far = case.expected[0] * np.float32(1.001)
    assert tosavec.verify(case, far).failed
    assert tosavec.verify(case, far, rtol=0.01).passed
    assert tosavec.diff(case, lambda graph, inputs: far, rtol=0.01).passed == 1


def test_diff_counts_as_the_json_report_does(legal, illegal):
    report = tosavec.diff(legal + illegal, a=right)
    assert report and report.passed == report.total == len(legal) + len(illegal)
    report = tosavec.diff(iter(legal), a=off_by_one)
    assert not report and report.failed == len(legal)
    assert [test.name for test in report.tests] == legal.names
    assert "python:test_judging:off_by_one" in str(report)
    for name in ("r.json", "r.html", "r.xml"):
        report.save(name)
    assert json.loads(Path("r.json").read_text())["failed"] == len(legal)
    assert len(ElementTree.parse("r.xml").findall(".//failure")) == len(legal)
    assert legal.names[0] in Path("r.html").read_text()


def test_the_wrong_one_of_two_functions_is_blamed(legal):
    report = tosavec.diff(legal, lambda *own: right(*own), lambda *own: off_by_one(*own))
    assert {test.details["implementation"][-3:] for test in report.tests} == {"(b)"}


def test_only_a_refusal_passes_an_illegal_graph(legal, illegal):
    def refusing(graph, inputs):
        raise tosavec.IllegalGraph("no")

    def accepting(graph, inputs):
        return [np.zeros(value.shape, value.dtype) for value in graph.outputs] or [0]

    assert tosavec.diff(illegal, refusing).passed == len(illegal)
    assert tosavec.diff(legal, refusing).failed == len(legal)
    assert tosavec.diff(illegal, accepting).failed == len(illegal)
    assert tosavec.diff(illegal, crashing).failed == len(illegal)


def test_a_skip_is_no_pass(legal):
    def lacking(graph, inputs):
        raise NotImplementedError("not yet")

    report = tosavec.diff(legal, lacking)
    assert (report.skipped, report.passed, bool(report)) == (len(legal), 0, False)
    assert tosavec.diff(legal, off_by_one, profile="fp", dtype="f32").skipped == len(legal)
    with pytest.raises(tosavec.Skipped, match="not yet"):
        tosavec.check(legal[0], lacking)
    with pytest.raises(tosavec.Error, match="nothing to run"):
        tosavec.diff([])


def test_one_skip_makes_a_report_false(legal, illegal):
    kernels = tosavec.Kernels({"ADD": lambda operator, a, b: a + b}, fill_in=True)
    assert tosavec.diff(legal + illegal, kernels)
    more = legal + tosavec.cases(name="sub_3_i32")
    report = tosavec.diff(more, kernels)
    assert not report and report.tests[-1].verdict is None
    assert tosavec.diff(more, kernels, allow_skips=True)


def test_a_function_cannot_change_the_inputs_that_judge_it():
    def clearing(graph, inputs):
        zeros = np.zeros_like(inputs[0])
        ctypes.memmove(inputs[0].ctypes.data, zeros.ctypes.data, zeros.nbytes)
        return [zeros]

    assert tosavec.diff(tosavec.cases(name="abs_2x3_i32"), clearing).failed == 1


def test_the_command_and_python_give_one_report():
    subprocess.run("tosavec gen --op ADD,CAST --size smoke -o suite".split(), check=True)
    Path("some.sh").write_text(
        'grep -q "<f4" "$(dirname "$1")"/*.npy && exit 9\n'
        'exec tosavec refmodel --test_desc "$1" --output_dir "$2"'
    )
    program = "cmd:sh some.sh {desc} {out}"
    tosavec.diff("suite", program).save("python.json")
    command = ["tosavec", "diff", "suite", "--a", program, "--b", "oracle", "--json"]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
    assert report["passed"] > 0 and report["failed"] > 0
    assert json.loads(Path("python.json").read_text()) == report


def test_an_exception_fails_its_test_and_says_where(legal):
    (failure,) = tosavec.diff(legal[0], crashing).failures
    assert "KeyError" in failure.reason and "in crashing" in failure.reason
    with pytest.raises(tosavec.Mismatch) as caught:
        tosavec.check(legal[0], crashing)
    assert isinstance(caught.value.__cause__, KeyError)


def test_an_interrupt_in_a_function_ends_the_job(legal):
    calls = []

    def interrupted(graph, inputs):
        calls.append(graph)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tosavec.diff(legal, interrupted)
    assert len(calls) == 1


def test_a_function_runs_on_the_callers_thread_and_may_reuse_its_buffer(legal):
    threads = set()
    buffer = np.zeros(1 << 20, np.int32)

    def thrifty(graph, inputs):
        threads.add(threading.current_thread())
        outputs, rest = [], buffer
        for output in right(graph, inputs):
            rest[: output.size] = output.ravel()
            outputs.append(rest[: output.size].reshape(output.shape))
            rest = rest[output.size :]
        return outputs

    assert tosavec.diff(legal, thrifty).passed == len(legal)
    assert threads == {threading.current_thread()}


def test_kernels(legal, illegal):
    kernels = {"add": lambda operator, a, b: a + b}
    assert tosavec.diff(legal, tosavec.Kernels(kernels, fill_in=True)).passed == len(legal)
    assert tosavec.diff(illegal, tosavec.Kernels(kernels)).skipped == len(illegal)
    others = tosavec.cases(op="SUB", kind="positive", size="smoke")
    assert tosavec.diff(others, tosavec.Kernels(kernels, fill_in=True)).skipped == len(others)
    wrong = tosavec.Kernels({"ADD": lambda operator, a, b: a + b + 1}, fill_in=True)
    assert tosavec.diff(legal, wrong).failed == len(legal)


def chain():
    builder = tosavec.Builder()
    x = builder.op("BITWISE_NOT", builder.input("x", "int32", [4, 9]))
    larger = builder.op("MAXIMUM", x, builder.input("y", "int32", [4, 9]))
    return tosavec.Case(builder.graph(builder.op("REVERSE", larger, axis=1)))


WRONG_MAXIMUM = tosavec.Kernels({"MAXIMUM": lambda op, a, b: np.minimum(a, b)}, fill_in=True)


def test_the_wrong_layer_is_named():
    (failure,) = tosavec.diff(chain(), WRONG_MAXIMUM, layers=True).failures
    assert failure.operator == "MAXIMUM i32"
    assert [layer["within_bound"] for layer in failure.layers] == [True, False, True]


def test_reduce():
    small = tosavec.reduce(chain(), WRONG_MAXIMUM).case
    assert [own.name for own in small.graph.operators if own.inputs] == ["MAXIMUM"]
    assert small.expected[0].size == 1
    assert tosavec.diff(small, WRONG_MAXIMUM).failed == 1
    with pytest.raises(tosavec.Error, match="nothing to reduce"):
        tosavec.reduce(chain(), right)


SERVED = """
import os
import tosavec

def right(graph, inputs):
    print('{"status": 2}')
    return tosavec.run(graph, inputs)

def dying(graph, inputs):
    os.abort()
"""


def test_a_function_in_a_process_of_its_own(legal):
    Path("served.py").write_text(SERVED)
    selection = tosavec.cases(op="CAST,IDENTITY,RESCALE", size="smoke")
    assert tosavec.diff(selection, "python:served:right").passed == len(selection)
    assert "signal 6" in tosavec.diff(legal[0], "python:served:dying").failures[0].reason
    legal[0].save("case")
    subprocess.run(["tosavec", "diff", "case", "--a=python:served:right"], check=True)
    with pytest.raises(tosavec.Error, match="did not start.*absent"):
        tosavec.diff("case", "python:absent:right")


def test_a_program_takes_packs(legal):
    Path("count.sh").write_text('echo >>calls; exec tosavec refmodel --test_desc "$1" "$2"')
    program = tosavec.Implementation("cmd:sh count.sh {desc} --output_dir={out}", pack=12, copies=1)
    assert tosavec.diff(legal, program).passed == len(legal)
    assert len(Path("calls").read_text()) < len(legal)
