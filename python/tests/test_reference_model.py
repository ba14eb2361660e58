import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tosavec
from tosavec import reference_model
from tosavec.reference_model import GraphStatus


def unary(name, dtype, shape, **keywords):
    builder = tosavec.Builder()
    return builder.graph(builder.op(name, builder.input("x", dtype, shape), **keywords)).to_bytes()


def test_keywords_and_defaults_are_arms():
    parameters = inspect.signature(reference_model.run).parameters
    assert list(parameters)[:2] == ["tosa_binary", "inputs"]
    assert {name: own.default for name, own in list(parameters.items())[2:]} == {
        "inst_id": 0,
        "debug_filename": None,
        "is_unbuffered": False,
        "debug_mode": None,
        "verbosity": "NONE",
        "dump_intermediates": 0,
        "initialize_variable_tensor_from_numpy": 0,
        "fp_format": "0.5",
        "precise_mode": 0,
        "bounds_mode": False,
        "tosa_level": "NONE",
        "threading_policy": reference_model.ThreadingPolicy.AUTOMATIC,
    }


def test_a_graph_that_comes_again_gets_its_new_inputs(add, pair):
    for step in range(4):
        outputs, status = reference_model.run(bytearray(bytes(add)), [pair[0] + step, pair[1]])
        assert status == GraphStatus.TOSA_VALID and int(status) == 0
        assert outputs[0].tolist() == [11 + step, 22 + step, -27 + step]
        outputs[0][:] = 0


def test_statuses(add, caplog):
    largest = np.full(3, 2**31 - 1, np.int32)
    assert reference_model.run(bytes(add), [largest] * 2) == ([], GraphStatus.TOSA_UNPREDICTABLE)
    assert "IntegerOverflow" in caplog.text
    illegal = unary("CLAMP", "int8", [1], min_val=1, max_val=0)
    assert reference_model.run(illegal, [np.zeros(1, np.int8)])[1] == GraphStatus.TOSA_ERROR == 2


def test_the_level_is_none_unless_asked_for():
    graph = unary("MAX_POOL2D", "int8", [1, 9000, 1, 1], kernel=[9000, 1])
    inputs = [np.zeros(9000, np.int8)]
    assert reference_model.run(graph, inputs)[1] == GraphStatus.TOSA_VALID
    assert reference_model.run(graph, inputs, tosa_level="EIGHTK")[1] == 1


def test_narrow_floats_go_in_and_come_out_as_bits():
    (size,), _ = reference_model.run(unary("ABS", "bf16", [1]), [np.array([0xBFC0], np.uint16)])
    assert (size.dtype, size.view(np.uint16).tolist()) == ("V2", [0x3FC0])
    graph = unary("REVERSE", "fp8e5m2", [2], axis=0)
    (turned,), _ = reference_model.run(graph, [np.array([1, 2], np.uint8)])
    assert (turned.dtype, turned.view(np.uint8).tolist()) == ("V1", [2, 1])


def test_an_array_is_read_in_row_major_order():
    given = np.arange(6, dtype=np.int32).reshape(2, 3).T
    assert (reference_model.run(unary("ABS", "int32", [3, 2]), [given])[0][0] == given).all()


def test_precise_mode():
    graph, inputs = unary("EXP", "f32", [1]), [np.array([1], np.float32)]
    (reference,), _ = reference_model.run(graph, inputs, precise_mode=1)
    assert reference.tolist() == pytest.approx([np.e], rel=1e-15)
    assert reference_model.run(graph, inputs, precise_mode=1, bounds_mode=True)[0][0] == [2]


def test_misuse_is_a_value_error(add, pair):
    for graph, inputs, keywords, message in [
        (b"junk", pair, {}, "Invalid TOSA graph"),
        (bytes(add), pair[:1], {}, "Invalid inputs"),
        (bytes(add), [pair[0], pair[1][:2]], {}, "8 bytes cannot be"),
        (bytes(add), pair, {"tosa_level": "8K"}, "NONE or EIGHTK"),
    ]:
        with pytest.raises(ValueError, match=message):
            reference_model.run(graph, inputs, **keywords)


IMPORTS = """
import tosa_reference_model as old
import tosa_tools.tosa_reference_model
from tosa_tools import tosa_reference_model as new
from tosa_reference_model import GraphStatus, run
assert old is new is tosa_tools.tosa_reference_model is tosavec.reference_model
"""


def test_it_takes_arms_place_only_on_request():
    Path("tosa_reference_model.py").write_text("ARMS = True")
    untouched = "import tosavec.reference_model, tosa_reference_model as m; assert m.ARMS"
    subprocess.run([sys.executable, "-c", untouched], check=True)
    installed = "import tosavec; tosavec.reference_model.install()" + IMPORTS
    subprocess.run([sys.executable, "-c", installed], check=True)
