import numpy as np
import pytest

import tosavec

pytest_plugins = ["pytester"]


@pytest.fixture
def add():
    """sum = a + b, on three INT32."""
    builder = tosavec.Builder()
    a, b = (builder.input(name, "int32", [3]) for name in "ab")
    return builder.graph(builder.op("ADD", a, b, name="sum"))


@pytest.fixture
def pair():
    return [np.array([1, 2, 3], np.int32), np.array([10, 20, -30], np.int32)]


@pytest.fixture
def endless():
    """A loop that never ends, with the limit out of its way."""
    condition = tosavec.Builder()
    count = condition.input("i", "int32", [1])
    goes_on = condition.graph(condition.op("EQUAL", count, count))
    body = tosavec.Builder()
    unchanged = body.graph(body.op("ABS", body.input("j", "int32", [1])))
    builder = tosavec.Builder()
    start = builder.constant([1])
    loop = builder.op("WHILE_LOOP", start, cond_graph=goes_on, body_graph=unchanged)
    before = tosavec.configure(max_iterations=2**62)
    yield builder.graph(loop)
    tosavec.configure(**before)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
