import ml_dtypes
import numpy as np
import pytest

import tosavec

BLOCKS = "bs32-f8ue8m0-f4e2m1"


def reals():
    x = np.zeros((1, 2, 32), np.float32)
    x[0, :, :2] = [[24, 4], [3, -0.5]]
    return x


def test_block_scaled_arrays_hold_each_value_beside_its_scale():
    builder = tosavec.Builder("1.1")
    blocks = builder.op("CAST", builder.input("x", "fp32", [1, 2, 32]), dtype=BLOCKS)
    graph = builder.graph(blocks, builder.op("MATMUL_T", blocks, blocks, dtype="fp32"))
    scaled, products = tosavec.run(graph, [reals()]).outputs
    assert scaled["value"].dtype == ml_dtypes.float4_e2m1fn
    assert scaled["value"][0, :, :2].astype(float).tolist() == [[6, 1], [6, -1]]
    assert scaled["scale"][0, :, 31].astype(float).tolist() == [4, 0.5]
    assert products.tolist() == [[[592, 70], [70, 9.25]]]

    builder = tosavec.Builder("1.1")
    back = builder.graph(builder.op("CAST", builder.input("x", BLOCKS, [1, 2, 32]), dtype="fp32"))
    np.testing.assert_array_equal(tosavec.run(back, [scaled]).outputs[0], reals())
    scaled["scale"][0, 1, 5] = 8
    with pytest.raises(tosavec.Error, match=r"\[0, 1, 5\] has another scale"):
        tosavec.run(back, [scaled])


def test_scales_as_operands_and_computed_shapes():
    builder = tosavec.Builder("1.1")
    x = builder.input("x", "fp32", [1, 2, 32])
    values, scales = builder.ops("CAST_TO_BLOCK_SCALED", x, dtype="f4e2m1")
    length = builder.op("MUL_SHAPE", builder.op("DIM", x, axis=1), [32])
    builder.ops("ASSERT_EQUAL_SHAPE", length, [64])
    flat = builder.ops("RESHAPE_BLOCK_SCALED", values, length, scales)
    assert [own.shape for own in flat] == [(64,), (2,)]
    graph = builder.graph(builder.op("CAST_FROM_BLOCK_SCALED", *flat, dtype="fp32"))
    np.testing.assert_array_equal(tosavec.run(graph, [reals()]).outputs[0], reals().ravel())


def test_indices_of_either_width():
    builder = tosavec.Builder("1.1")
    rows = builder.input("rows", "int64", [1, 2, 1])
    graph = builder.graph(builder.op("GATHER", rows, np.array([[1]], np.int64)))
    assert tosavec.run(graph, [[[[0], [2**60 + 1]]]]).outputs[0].item() == 2**60 + 1


def test_the_cases_of_the_draft_pass_through_arrays():
    cases = tosavec.cases(spec="1.1", op="CAST,CONST,ROW_GATHER_BLOCK_SCALED,DIM", size="smoke")
    assert len(cases) > 200
    for case in cases:
        assert tosavec.verify(case, tosavec.run(case.graph, case.inputs)).passed, case.name
