import os
import subprocess

import ml_dtypes
import pytest

import tosavec


def gen(*arguments):
    return subprocess.check_output(["tosavec", "gen", *arguments], text=True)


@pytest.mark.parametrize(
    "filters",
    [
        {"op": "ADD,RESCALE", "dtype": "int32", "size": "smoke"},
        {"op": "CAST", "spec": "0.80", "size": "smoke", "shard": "2/3"},
        {"op": "ABS", "profile": "fp", "extension": "none", "kind": "positive"},
        {"op": "MUL,PAD", "budget": 7},
        {"op": "MAX_POOL2D", "kind": "level", "level": "none", "size": "smoke"},
    ],
)
def test_the_selection_is_gens(filters):
    listed = gen("--dry-run", *(f"--{flag}={value}" for flag, value in filters.items()))
    assert tosavec.cases(**filters).names == [path.split("/")[-1] for path in listed.split()]


@pytest.mark.parametrize("spec", ["1.0", "0.70"])
def test_the_data_is_gens(spec):
    gen("--op=CAST,CONV2D", "--size=smoke", "--kind=positive", "--seed=3", f"--spec={spec}", "-os")
    stored = tosavec.load_cases("s")
    made = tosavec.cases(op=["CAST", "CONV2D"], size="smoke", kind="positive", seed=3, spec=spec)
    assert sorted(made.names) == sorted(stored.names)
    for case in made:
        twin = stored[case.name]
        assert case.graph.to_bytes() == twin.graph.to_bytes()
        for ours, theirs in zip(
            case.inputs + case.expected, twin.inputs + twin.expected, strict=True
        ):
            assert (ours.dtype, ours.tobytes()) == (theirs.dtype, theirs.tobytes())


def test_each_smoke_case_runs_as_it_expects_and_no_file_is_written():
    verdicts = set()
    for case in tosavec.cases(size="smoke", seed=1):
        result = tosavec.run(case.graph, case.inputs)
        assert result.verdict == case.verdict, case.name
        assert tosavec.verify(case, result.outputs).passed, case.name
        assert str(case.graph).startswith("main(")
        verdicts.add(case.verdict)
    assert verdicts >= {"valid", "error"}
    assert os.listdir() == []


def test_a_selection_is_a_sequence():
    selection = tosavec.cases(op="ABS", dtype=ml_dtypes.bfloat16, check=True)
    assert len(list(selection)) == len(list(selection)) == len(selection) > 2
    assert selection[1:3].names == [selection[1].name, selection[2].name]
    assert all("bf16" in name for name in selection.names)


def test_your_own_graph_as_a_case(add, pair):
    case = tosavec.Case(add, {"a": pair[0]}, name="mine", seed=4)
    pair[0][:] = 0
    assert case.inputs[0].tolist() == [1, 2, 3]
    assert (case.expected[0] == case.inputs[0] + case.inputs[1]).all()
    case.save("a folder")
    subprocess.run(["tosavec", "run", "a folder", "--impl=oracle"], check=True)
    assert (tosavec.load_case("a folder").expected[0] == case.expected[0]).all()


@pytest.mark.parametrize(
    "filters, message",
    [
        ({"op": "ADDD"}, "unknown operator"),
        ({"op": []}, "empty list"),
        ({"dtype": "int7"}, "unknown type"),
        ({"size": "huge"}, "size should be one of"),
        ({"spec": "9"}, "9"),
        ({"shard": "3/2"}, "I/N"),
        ({"seed": -1}, "seed should be"),
        ({"op": "EXP", "dtype": "int8"}, "nothing to generate"),
    ],
)
def test_a_wrong_filter_is_explained(filters, message):
    with pytest.raises(tosavec.Error, match=message):
        tosavec.cases(**filters)
