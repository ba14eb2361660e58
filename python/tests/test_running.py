import multiprocessing
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tosavec


@pytest.mark.parametrize("impl", ["executor", "oracle", tosavec.implementations()[1]])
def test_a_list_or_a_dict(add, pair, impl):
    for inputs in (pair, {"b": pair[1], "a": pair[0]}):
        result = tosavec.run(add, inputs, impl=impl)
        assert (result.verdict, result.outputs[0].tolist()) == ("valid", [11, 22, -27])


def test_a_verdict_names_its_rule(add):
    result = tosavec.run(add, [[2**31 - 1] * 3, [1] * 3])
    assert (result.verdict, result.rule, result.outputs) == ("unpredictable", "IntegerOverflow", [])


def test_the_level():
    builder = tosavec.Builder()
    x = builder.input("x", "f32", [1, 9000, 1, 1])
    graph = builder.graph(builder.op("MAX_POOL2D", x, kernel=[9000, 1]))
    inputs = [np.zeros(x.shape, np.float32)]
    assert tosavec.run(graph, inputs).verdict == "unpredictable"
    assert tosavec.run(graph, inputs, level="none").verdict == "valid"


def test_intermediates():
    builder = tosavec.Builder()
    size = builder.op("ABS", builder.input("x", "int32", [1]), name="size")
    result = tosavec.run(builder.graph(builder.op("CLZ", size)), [[-4]], intermediates=True)
    assert result.intermediates["size"].tolist() == [4]


@pytest.mark.parametrize(
    "keywords, message",
    [
        ({"inputs": [[1, 2, 3]]}, "1 inputs were given"),
        ({"inputs": {"a": [1, 2, 3]}}, "'b' has no data"),
        ({"inputs": {"c": [1, 2, 3]}}, "no input 'c'"),
        ({"impl": "guess"}, "unknown implementation"),
        ({"level": "9K"}, "9K"),
        ({"variables": {"v": [1]}}, "no variable 'v'"),
    ],
)
def test_misuse_is_explained(add, pair, keywords, message):
    with pytest.raises(tosavec.Error, match=message):
        tosavec.run(add, **{"inputs": pair, **keywords})


def test_a_limit_is_an_exception(endless):
    tosavec.configure(max_iterations=10)
    with pytest.raises(tosavec.LimitPassed):
        tosavec.run(endless)


def interrupt_main_thread_soon():
    """Only a thread that gets the GIL can send it, so this shows too that the GIL is released."""
    main = threading.main_thread().ident
    threading.Timer(0.2, signal.pthread_kill, [main, signal.SIGINT]).start()


@pytest.mark.parametrize(
    "job",
    [
        lambda graph: tosavec.run(graph),
        lambda graph: tosavec.run(graph, impl="oracle"),
        lambda graph: tosavec.run(graph, impl="cmd:sleep 600"),
        lambda graph: tosavec.Case(graph),
        lambda graph: tosavec.reference_model.run(graph.to_bytes(), []),
        lambda graph: tosavec.diff(tosavec.cases(name="abs_3_i32"), a="cmd:sleep 600"),
        lambda graph: tosavec.fuzz(time=600),
    ],
    ids=["run", "oracle", "program", "case", "reference_model", "diff", "fuzz"],
)
def test_ctrl_c(endless, add, pair, job):
    # A shell ignores the signal for what it starts in the background.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        interrupt_main_thread_soon()
        job(endless)
    signal.signal(signal.SIGINT, before)
    assert tosavec.run(add, pair).verdict == "valid"


def test_threads_share_a_graph():
    case = tosavec.cases(op="CONV2D", dtype="int8", kind="positive", size="smoke")[0]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: tosavec.run(case.graph, case.inputs), range(64)))
    assert all((result.outputs[0] == case.expected[0]).all() for result in results)


def count_passes(selection):
    return tosavec.diff(selection).passed


def test_a_forked_process_goes_on_working():
    selection = tosavec.cases(op="MATMUL", size="smoke")
    assert count_passes(selection) == len(selection)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(count_passes, [selection] * 2) == [len(selection)] * 2
