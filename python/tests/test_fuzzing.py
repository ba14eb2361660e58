import json
import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tosavec

FAULTY = '''
import numpy as np
import tosavec

def absolute(graph, inputs):
    """Wrong for -7 alone."""
    kernels = {"ABS": lambda operator, x: np.where(x == -7, x, np.abs(x))}
    return tosavec.Kernels(kernels, fill_in=True)(graph, inputs)
'''


def test_a_closure_is_fuzzed_and_its_finding_reduced():
    def wrong_below_zero(operator, a, b):
        return np.where(a < 0, a, np.maximum(a, b))

    kernels = tosavec.Kernels({"MAXIMUM": wrong_below_zero}, fill_in=True)
    campaign = tosavec.fuzz(kernels, op="MAXIMUM", dtype="int32", first=True, time=100, seed=1)
    assert not campaign
    finding = campaign.findings[0]
    assert finding.operator == "MAXIMUM i32" and finding.reduced
    assert finding.case.expected[0].size == 1
    assert tosavec.diff(finding.path, kernels).failed == 1


def test_a_right_function_gives_no_finding_and_leaves_a_corpus():
    campaign = tosavec.fuzz(tosavec.run, time=2, seed=1)
    assert campaign and campaign.valid > 0 and campaign.type_rows > 0
    assert os.listdir("findings") == []
    assert tosavec.diff("fuzz-corpus").failed == 0


def test_a_campaign_that_compares_nothing_is_no_success():
    campaign = tosavec.fuzz(tosavec.Kernels({}), time=1)
    assert not campaign and campaign.status == 3


@pytest.mark.parametrize("keywords", [{"op": "ADDD"}, {"cases": "some"}, {"spec": "9"}])
def test_a_wrong_option_is_an_error(keywords):
    with pytest.raises(tosavec.Error):
        tosavec.fuzz(time=100, **keywords)


def fuzz_command(implementation, *options):
    command = ["tosavec", "fuzz", "--a", implementation, "--first", "--time=200", "--seed=1"]
    run = subprocess.run([*command, "--json", *options], stdout=subprocess.PIPE)
    assert run.returncode == 1
    return json.loads(run.stdout)["findings"][0]


def test_the_command_fuzzes_a_function_and_the_replay_fails_again():
    Path("faulty.py").write_text(FAULTY)
    finding = fuzz_command("python:faulty:absolute", "--op=ABS", "--dtype=i32", "--cases=operator")
    assert tosavec.load_case(finding["path"]).graph.inspect()["operators"]["ABS"] == 1
    assert subprocess.run(shlex.split(finding["replay"])).returncode == 1


def test_the_command_fuzzes_a_program():
    finding = fuzz_command("cmd:sh -c 'exit 9'", "--op=ABS", "--reduce-time=1")
    assert "exit status 9" in finding["reason"]
