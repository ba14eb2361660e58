import gc
import tracemalloc
import weakref

import ml_dtypes
import numpy as np
import pytest

import tosavec
from tosavec import _types


def identity(dtype, shape=(2,)):
    builder = tosavec.Builder()
    return builder.graph(builder.op("IDENTITY", builder.input("x", dtype, shape)))


def cast(dtype, to):
    builder = tosavec.Builder()
    return builder.graph(builder.op("CAST", builder.input("x", dtype, [2]), dtype=to))


def test_every_native_type_has_a_numpy_type():
    assert _types.DTYPES.keys() == _types.BITS.keys()


@pytest.mark.parametrize(
    "name, dtype, values",
    [
        ("bf16", ml_dtypes.bfloat16, [-1.5, 2.0**100]),
        ("f16", np.float16, [-1.5, 65504]),
        ("fp8e4m3", ml_dtypes.float8_e4m3fn, [-1.5, 448]),
        ("fp8e5m2", ml_dtypes.float8_e5m2, [-1.5, 57344]),
    ],
)
def test_narrow_floats_keep_their_meaning(name, dtype, values):
    assert tosavec.run(cast(name, "f32"), [np.array(values, dtype)]).outputs[0].tolist() == values
    (narrow,) = tosavec.run(cast("f32", name), [np.array(values, np.float32)]).outputs
    assert narrow.dtype == dtype
    assert narrow.astype(np.float64).tolist() == values


def test_int4_weights_keep_their_sign():
    builder = tosavec.Builder()
    weights = np.array([-8, 7], ml_dtypes.int4).reshape(2, 1, 1, 1)
    graph = builder.graph(builder.op("CONV2D", builder.input("x", "i8", [1] * 4), weights, [0]))
    assert tosavec.run(graph, [[[[[3]]]]]).outputs[0].ravel().tolist() == [-24, 21]
    (same,) = tosavec.run(identity("int4"), [[-8, 7]]).outputs
    assert same.dtype == ml_dtypes.int4
    assert same.astype(np.int8).tolist() == [-8, 7]


def unaligned():
    return np.frombuffer(b"\0" + np.array([1, -2], "<i4").tobytes(), np.int32, offset=1)


@pytest.mark.parametrize(
    "given",
    [
        np.array([1, 9, -2], np.int32)[::2],
        np.array([1, -2], ">i4"),
        np.array([1, -2], np.int64),
        unaligned(),
        (1, -2),
    ],
)
def test_any_layout_that_keeps_the_values(given):
    assert tosavec.run(cast("i32", "f32"), [given]).outputs[0].tolist() == [1, -2]


def test_a_transposed_array_and_a_scalar():
    transposed = np.arange(6, dtype=np.int8).reshape(2, 3).T
    assert (tosavec.run(identity("i8", [3, 2]), [transposed]).outputs[0] == transposed).all()
    assert tosavec.run(identity("f32", []), [np.float32(2)]).outputs[0].shape == ()


@pytest.mark.parametrize(
    "dtype, given, message",
    [
        ("int8", np.array([1, 200], np.uint8), r"element \[1\] .* is 200"),
        ("int4", [1, 8], "is 8"),
        ("int48", np.array([2**47, 0]), r"element \[0\]"),
        ("bool", [0, 2], "is 2"),
        ("int32", np.array([1.0, 2.0]), "holds float64"),
        ("fp32", np.array([1, 2]), "holds int64"),
        ("fp32", np.array([0.5, 0.1]), "is 0.1"),
        ("fp8e5m2", np.array([1.125, 1], ml_dtypes.float8_e4m3fn), "is 1.125"),
        ("int8", np.zeros(3, np.int8), r"shape should be \[2\]"),
        ("int8", ["a", "b"], "holds <U1"),
    ],
)
def test_no_value_changes_silently(dtype, given, message):
    with pytest.raises(tosavec.Error, match=f"input 'x': .*{message}"):
        tosavec.run(identity(dtype), [given])


def test_any_byte_but_zero_is_true():
    given = np.array([0, 255], np.uint8).view(bool)
    assert tosavec.run(cast("bool", "i32"), [given]).outputs[0].tolist() == [0, 1]


def test_unsigned_data_where_a_rescale_reads_it_so():
    builder = tosavec.Builder()
    x = builder.input("x", "int8", [2])
    wide = builder.op("RESCALE", x, [1 << 30], [30], scale32=True, input_unsigned=True, dtype="i16")
    result = tosavec.run(builder.graph(wide), [np.array([1, 200], np.uint8)])
    assert result.outputs[0].tolist() == [1, 200]


def test_a_function_sees_the_callers_own_memory(add, pair):
    def look(graph, inputs):
        assert np.shares_memory(inputs[0], pair[0])
        return inputs[:1]

    assert tosavec.run(add, pair, impl=look).verdict == "valid"


def test_numpy_allocates_nothing_for_a_run():
    builder = tosavec.Builder()
    graph = builder.graph(builder.op("ABS", builder.input("x", "f32", [1 << 20])))
    given = np.full(1 << 20, -1, np.float32)
    tracemalloc.start()
    result = tosavec.run(graph, [given])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result.outputs[0].min() == 1
    assert peak < given.nbytes / 10


@pytest.mark.parametrize("impl", ["executor", "oracle"])
def test_outputs_share_nothing(impl):
    source = np.array([1, 2], np.int32)
    builder = tosavec.Builder()
    constant = builder.constant(source)
    x = builder.input("x", "int32", [2])
    size = builder.op("ABS", x)
    graph = builder.graph(constant, x, builder.op("RESHAPE", constant, [2]), size, size)
    source[:] = 9
    given = np.array([3, 4], np.int32)
    for _ in range(2):
        outputs = tosavec.run(graph, [given], impl=impl).outputs
        for output, wanted in zip(outputs, [[1, 2], [3, 4], [1, 2], [3, 4], [3, 4]], strict=True):
            assert output.tolist() == wanted
            output[:] = 0


def test_constants_and_cases_cannot_be_written():
    case = tosavec.cases(op="CONV2D", dtype="int8", kind="positive", size="smoke")[0]
    constant = next(own for own in case.graph.operators if own.name == "CONST").outputs[0].data
    for array in (constant, case.inputs[0], case.expected[0]):
        with pytest.raises(ValueError, match="read-only"):
            array[...] = 0
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.flags.writeable = True
        assert memoryview(array.base).readonly


def test_arrays_outlive_their_case():
    selection = tosavec.cases(op="ADD", dtype="int32", kind="positive", size="smoke")
    case = selection[0]
    arrays, graph = case.inputs + case.expected, case.graph
    copies = [array.copy() for array in arrays]
    del case
    gc.collect()
    list(tosavec.cases(op="ADD", dtype="int32", kind="positive", size="smoke", seed=5))
    assert all((array == copy).all() for array, copy in zip(arrays, copies, strict=True))
    assert graph.validate().kind == "valid"


def test_an_input_is_held_only_as_long_as_it_is_needed(add):
    kept = []
    given = np.array([1, 2, 3], np.int32)
    alive = weakref.ref(given)
    tosavec.run(add, [given, given])
    tosavec.run(add, [given, given], impl=lambda graph, inputs: kept.append(inputs[0]))
    del given
    assert alive() is not None
    assert kept.pop().tolist() == [1, 2, 3]
    assert alive() is None
