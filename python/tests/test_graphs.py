import json
import pickle
import subprocess

import numpy as np
import pytest

import tosavec

UNSIZED = b"""
func.func @main(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %y = tosa.abs %x : (tensor<?x2xf32>) -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}
"""


@pytest.mark.parametrize("ending", ["tosa", "json", "mlir"])
def test_each_format_loads_from_a_path_and_from_bytes(add, pair, ending, tmp_path):
    path = tmp_path / f"a graph é.{ending}"
    add.save(path)
    for source in (path, str(path), path.read_bytes(), bytearray(path.read_bytes())):
        assert tosavec.run(tosavec.load(source), pair).outputs[0].tolist() == [11, 22, -27]


@pytest.mark.parametrize("ending", ["json", "mlir"])
def test_text_as_windows_saves_it(add, pair, ending):
    text = b"\xef\xbb\xbf\r\n" + add.to_bytes(ending).replace(b"\n", b"\r\n")
    assert tosavec.run(text, pair).outputs[0].tolist() == [11, 22, -27]


@pytest.mark.parametrize("content", [b"", b"junk", b"{", b"\0" * 64, b"\xff\xfe" * 9])
def test_bytes_that_are_no_graph(content):
    with pytest.raises(tosavec.Error):
        tosavec.load(content)


def test_a_missing_file_is_named():
    with pytest.raises(tosavec.Error, match="nowhere.tosa"):
        tosavec.load("nowhere.tosa")


def test_inspect_is_the_commands(add):
    add.save("add.tosa")
    printed = subprocess.check_output(["tosavec", "inspect", "add.tosa", "--json"])
    assert add.inspect() == json.loads(printed)
    assert add.inspect()["operators"] == {"ADD": 1}


def test_operators_and_values(add):
    (operator,) = add.operators
    assert (operator.name, operator.inputs, operator.outputs) == ("ADD", add.inputs, add.outputs)
    assert (add.inputs[0].type, add.inputs[0].dtype, add.inputs[0].shape) == ("INT32", "i4", (3,))
    assert "sum: INT32[3] = ADD(a: INT32[3], b: INT32[3])" in str(add)


def test_another_version_and_pickling(add, pair):
    old = pickle.loads(pickle.dumps(add.convert("0.80")))
    assert old.version.startswith("0.80")
    assert tosavec.run(old, pair).outputs[0].tolist() == [11, 22, -27]


def test_unknown_sizes_follow_the_inputs():
    graph = tosavec.load(UNSIZED)
    assert graph.inputs[0].shape == (-1, 2)
    for rows in (1, 3):
        inputs = [np.full((rows, 2), -2, np.float32)]
        assert tosavec.run(graph, inputs).outputs[0].tolist() == [[2, 2]] * rows
        assert tosavec.Case(graph, inputs).graph.outputs[0].shape == (rows, 2)
    with pytest.raises(tosavec.Error, match="shape should be"):
        tosavec.run(graph, [np.zeros((2, 3), np.float32)])
