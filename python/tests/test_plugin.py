import re
import subprocess
import sys
from pathlib import Path

import pytest

import tosavec

ROOT = Path(__file__).parents[2]

TESTS = """
import pytest
import tosavec

KERNELS = tosavec.Kernels({"BITWISE_AND": lambda op, a, b: a & b, "BITWISE_OR": lambda op, a, b: a ^ b})

@pytest.mark.tosa_cases(name="bitwise_and_9_i8,bitwise_or_9_i8,bitwise_xor_9_i8")
def test_kernels(tosa_case):
    tosavec.check(tosa_case, KERNELS)
"""  # noqa: E501


def test_ids_failures_and_skips(pytester):
    pytester.makepyfile(TESTS)
    result = pytester.runpytest_subprocess("-v", "--strict-markers", "--tosa-save=failed")
    result.assert_outcomes(passed=1, failed=1, skipped=1)
    result.stdout.fnmatch_lines(
        [
            "*test_kernels[[]bitwise_and_9_i8] PASSED*",
            "*Mismatch: bitwise_or_9_i8",
            "E * = BITWISE_OR(*",
            "E *case = tosavec.cases(name='bitwise_or_9_i8', seed=0,*",
        ]
    )
    assert tosavec.load_cases(pytester.path / "failed").names == ["bitwise_or_9_i8"]


def test_strict_and_seed(pytester):
    pytester.makepyfile(TESTS)
    result = pytester.runpytest_subprocess("--tosa-strict", "--tosa-seed=7")
    result.assert_outcomes(passed=1, failed=2)
    result.stdout.fnmatch_lines(["*seed=7*", "*no kernel for BITWISE_XOR*"])


def test_a_skipped_case_is_no_success(pytester):
    pytester.makepyfile(TESTS.replace("bitwise_or_9_i8,", ""))
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, skipped=1)
    assert result.ret == 1
    assert pytester.runpytest_subprocess("--tosa-allow-skips").ret == 0
    # Kernels are never given an illegal graph, so that is outside their claim.
    illegal = "add_ERRORIF_RankMismatch_2x3_i32"
    pytester.makepyfile(TESTS.replace("bitwise_or_9_i8,bitwise_xor_9_i8", illegal))
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, skipped=1)
    assert result.ret == 0


def test_stored_tests_and_selections(pytester):
    tosavec.cases(name="abs_3_i32")[0].save(pytester.path / "suite" / "stored")
    pytester.makepyfile("""
        import pytest, tosavec

        @pytest.mark.tosa_cases("suite", tosavec.cases(name="clz_3_i32"))
        def test_it(tosa_case):
            assert tosa_case.name in ("stored", "clz_3_i32")
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=2)


def test_a_wrong_filter_is_an_error_and_no_empty_run(pytester):
    pytester.makepyfile(TESTS.replace('name="bitwise_and', 'op="bitwise_nand'))
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*test_kernels: unknown operator*"])


def test_standing_in_for_arms_module(pytester):
    pytester.makeconftest("import tosa_reference_model")
    pytester.makepyfile("""
        def test_it():
            import tosa_reference_model
            assert tosa_reference_model.__name__ == "tosavec.reference_model"
    """)
    pytester.runpytest_subprocess("--tosa-reference-model").assert_outcomes(passed=1)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_in_the_docs(page, pytester):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    scripts = [example for example in examples if "def test_" not in example]
    subprocess.run([sys.executable, "-c", "\n".join(scripts)], check=True)
    for example in set(examples) - set(scripts):
        pytester.makepyfile(example)
        outcomes = pytester.runpytest_subprocess().parseoutcomes()
        assert outcomes["passed"] > 0 and outcomes.keys() <= {"passed", "skipped"}
