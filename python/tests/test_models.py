"""Steps, samples and twins, with the files that NumPy writes."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tosavec


def command(*arguments, status=0):
    run = subprocess.run(["tosavec", *arguments, "--json"], capture_output=True, text=True)
    assert run.returncode == status, run.stdout + run.stderr
    return json.loads(run.stdout)["tests"] if run.stdout else run.stderr


def difference(shape=(1, 3)):
    builder = tosavec.Builder()
    a, b = (builder.input(name, "int32", shape) for name in "ab")
    return builder.graph(builder.op("SUB", a, b))


A = np.arange(12, dtype=np.int32).reshape(4, 1, 3)
B = A * A


def results(folder="out"):
    return np.stack([np.load(file) for file in sorted(Path(folder).glob("*/*.npy"))])


@pytest.mark.parametrize("form", ["stacked", "batched", "by place", "archives", "folders", "named"])
def test_each_sample_is_a_test(form):
    difference().save("g.tosa")
    Path("my samples").mkdir()
    inputs = ["--input", "my samples"]
    expected = A - B
    if form in ("stacked", "batched", "by place"):
        inputs = ["--input", "s.npz"]
        arrays = {"b": B[:, 0], "a": A[:, 0]} if form == "batched" else {"b": B, "a": A}
        np.savez("s.npz", A, B) if form == "by place" else np.savez_compressed("s.npz", **arrays)
    for i in range(4):
        if form == "archives":
            np.savez(f"my samples/{i}.npz", b=B[i], a=A[i])
        if form == "folders":
            Path(f"my samples/{i}").mkdir()
            np.save(f"my samples/{i}/a.npy", A[i])
            np.save(f"my samples/{i}/b.npy", B[i])
        if form == "named":
            np.save(f"my samples/{i}.npy", B[i])
            np.save("a.npy", A[3])
            inputs, expected = ["--input", "b=my samples", "--input", "a.npy"], A[3] - B
    tests = command("run", "g.tosa", *inputs, "-o", "out")
    assert [test["name"] for test in tests] == [f"g@{i}" for i in range(4)]
    assert (results() == expected).all()

    np.save(next(Path("out/2").glob("*.npy")), A[0])
    tests = command("verify", "g.tosa", *inputs, "--results", "out", status=1)
    assert [test["status"] for test in tests] == ["pass", "pass", "fail", "pass"]
    replay = subprocess.run(tests[2]["replay"], shell=True, capture_output=True, text=True)
    assert "0 passed, 1 failed" in replay.stdout, replay.stderr


def test_a_sample_that_lacks_an_input_is_not_made_up():
    difference().save("g.tosa")
    np.savez("s.npz", a=A, c=B)
    assert "it holds a, c, but the inputs are" in command(
        "run", "g.tosa", "--input", "s.npz", status=2
    )
    np.savez("s.npz", a=A, b=B[:3])
    assert "3 samples, and another 4" in command("run", "g.tosa", "--input", "s.npz", status=2)
    np.savez("s.npz", a=A, b=B)
    stored = bytearray(Path("s.npz").read_bytes())
    stored[stored.index(A.tobytes()) + 8] ^= 1
    Path("s.npz").write_bytes(stored)
    assert "'a': it is damaged" in command("run", "g.tosa", "--input", "s.npz", status=2)


def test_a_case_has_steps():
    first = tosavec.Case(difference(), [A[0], B[0]])
    case = first.with_steps([{"b": B[1]}, {"b": B[2]}], carry={0: "a"})
    each = [[A[0] - B[: step + 1].sum(0, dtype=np.int32)] for step in range(3)]
    assert tosavec.verify(case, each)
    assert "step 3 of 3" in tosavec.verify(case, [each[0], each[1], each[1]]).reason
    case.save("saved")
    assert tosavec.verify("saved", each)

    def wrong_later(graph, inputs):
        return [inputs[0] - inputs[1] + (inputs[1] > 20)]

    assert "step 2 of 3" in tosavec.diff(case, wrong_later).failures[0].reason
    assert tosavec.reduce(case, wrong_later).case.steps == 1


def test_a_quantised_twin_shows_what_saturates():
    x = np.linspace(-1, 1, 255, dtype=np.float32)
    real = tosavec.Builder()
    own = real.input("x", "float32", [255])
    tosavec.Case(real.graph(real.op("ADD", own, own)), [x]).save("real")
    quantised = tosavec.Builder()

    def rescaled(value, dtype):
        return quantised.op("RESCALE", value, [1 << 30], [30], scale32=True, dtype=dtype)

    wide = rescaled(quantised.input("x", "int8", [255]), "int32")
    graph = quantised.graph(rescaled(quantised.op("ADD", wide, wide), "int8"))
    tosavec.Case(graph, [np.round(x * 127).astype(np.int8)]).save("quantised")
    (layer,) = command("diff", "quantised", "--layers", "--against", "real")[0]["layers"]
    assert layer["saturated"] == pytest.approx(0.5, abs=0.02)
    assert layer["snr_db"] == pytest.approx(9, abs=0.5)

    tosavec.Case(graph, [np.round(np.sin(99 * x) * 127).astype(np.int8)]).save("quantised")
    (test,) = command("diff", "quantised", "--layers", "--against", "real", status=2)
    assert "different data for the input 'x'" in test["reason"]


def test_a_function_is_swept():
    def wrong_at_five(op, x):
        return np.where(x == 5, x, ~x)

    report = tosavec.sweep(
        tosavec.Kernels({"BITWISE_NOT": wrong_at_five}), op="BITWISE_NOT", dtype="int16"
    )
    (row,) = report.failures
    assert row.details["sweep"]["worst_failure"]["input"]["values"] == [5]
    assert tosavec.load_case(row.details["path"]).inputs[0].tolist() == [5]
    assert "wrong at 5" in str(report)
