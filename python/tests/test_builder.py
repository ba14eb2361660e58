import numpy as np
import pytest

import tosavec


def test_a_quantised_convolution():
    builder = tosavec.Builder()
    x = builder.input("x", np.int8, [1, 3, 3, 1])
    sums = builder.op("CONV2D", x, np.ones((1, 2, 2, 1), np.int8), [100], input_zp=1)
    scaled = builder.op("RESCALE", sums, [1 << 30], [31], output_zp=-50, scale32=True, dtype="i8")
    graph = builder.graph(sums, builder.op("RESHAPE", scaled, [4]))
    result = tosavec.run(graph, [np.arange(9, dtype=np.int8).reshape(1, 3, 3, 1)])
    assert result.outputs[0].ravel().tolist() == [104, 108, 116, 120]
    assert result.outputs[1].tolist() == [2, 4, 8, 10]
    convolution = next(own for own in graph.operators if own.name == "CONV2D")
    assert convolution.attributes["acc_type"] == "INT32"
    assert convolution.attributes["stride"] == [1, 1]


def test_lists_enumerations_and_several_outputs():
    builder = tosavec.Builder()
    x = builder.input("x", "fp32", [1, 1, 2])
    joined = builder.op("CONCAT", x, x, axis=2)
    clamped = builder.op("clamp", joined, min_val=0, max_val=np.inf, nan_mode="ignore")
    graph = builder.graph(*builder.ops("RFFT2D", clamped))
    real, imaginary = tosavec.run(graph, [[[[3.0, float("nan")]]]]).outputs
    np.testing.assert_allclose(real.ravel(), [6, 0, 6], atol=1e-5)
    np.testing.assert_allclose(imaginary.ravel(), [0, 0, 0], atol=1e-5)


def test_control_flow_survives_a_file():
    def branch(name):
        builder = tosavec.Builder()
        return builder.graph(builder.op(name, builder.input("x", "int32", [1])))

    builder = tosavec.Builder()
    operands = builder.input("c", bool, []), builder.input("x", "int32", [1])
    chosen = builder.op("COND_IF", *operands, then_graph=branch("ABS"), else_graph=branch("CLZ"))
    graph = tosavec.load(builder.graph(chosen).to_bytes())
    assert tosavec.run(graph, [True, [-5]]).outputs[0].tolist() == [5]
    assert tosavec.run(graph, [False, [1]]).outputs[0].tolist() == [31]


def test_variables_last_from_run_to_run():
    builder = tosavec.Builder()
    total = builder.variable("total", [1.0])
    more = builder.op("ADD", builder.op("VARIABLE_READ", total), builder.input("x", "f32", [1]))
    builder.write(total, more)
    graph = builder.graph(more)
    first = tosavec.run(graph, [[2.0]])
    assert tosavec.run(graph, [[4.0]], variables=first.variables).outputs[0].tolist() == [7]
    assert tosavec.run(graph, [[4.0]]).outputs[0].tolist() == [5]


def test_an_illegal_graph_can_be_built():
    builder = tosavec.Builder()
    graph = builder.graph(builder.op("ABS", builder.input("x", "i8", [2]), dtype="i8", shape=[2]))
    assert graph.validate()[:2] == ("error", "WrongInputType")


@pytest.mark.parametrize(
    "operator, keywords, message",
    [
        ("ABSOLUTE", {}, "unknown operator"),
        ("ADD", {}, "'input2' is missing"),
        ("ABS", {"axis": 1}, "'axis' is unknown"),
        ("CAST", {}, "dtype may be"),
        ("EXP", {}, "no type row for INT32"),
        ("REDUCE_MAX", {"axis": "last"}, "REDUCE_MAX: 'axis'"),
        ("REDUCE_MAX", {"nan_mode": "drop"}, "none of PROPAGATE, IGNORE"),
        ("ABS", {"name": "x"}, "'x' already"),
    ],
)
def test_misuse_is_explained(operator, keywords, message):
    builder = tosavec.Builder()
    with pytest.raises(tosavec.Error, match=message):
        builder.op(operator, builder.input("x", "int32", [2]), **keywords)


def test_another_builders_value_is_refused():
    with pytest.raises(tosavec.Error, match="no value of this builder"):
        tosavec.Builder().op("ABS", tosavec.Builder().input("x", "int32", [2]))


def test_every_generated_operator_can_be_built_again():
    built = set()
    for case in tosavec.cases(size="smoke", kind="positive"):
        if len(case.graph.blocks) > 1 or case.name.startswith(("variable", "custom")):
            continue
        builder = tosavec.Builder()
        made = {own: builder.input(own.name, own.type, own.shape) for own in case.graph.inputs}
        for operator in case.graph.operators:
            first = operator.outputs[0]
            if not operator.inputs:
                made[first] = builder.constant(first.data, first.type)
                continue
            operands = [made[own] for own in operator.inputs]
            outputs = builder.ops(operator.name, *operands, dtype=first.type, **operator.attributes)
            made.update(zip(operator.outputs, outputs, strict=True))
            built.add(operator.name)
        graph = builder.graph(*(made[own] for own in case.graph.outputs))
        assert tosavec.verify(case, tosavec.run(graph, case.inputs)), case.name
    assert len(built) >= 67
