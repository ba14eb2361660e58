#!/usr/bin/env python3
"""Times the Python package beside Arm's tosa-tools. Both must be installed in this Python.

calls: a call of each reference-model module, on small graphs and on each NETWORK, a test folder.
cases: upstream's generator and model beside `tosavec.cases`, on tests of the same names.

Times are processor seconds on one thread. Exits with 1 if the modules' integer outputs differ.
"""

import argparse
import importlib
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import tosavec
from tosavec import reference_model

# As in tools/peer/gen_speed.py, which times `gen` in the same way.
NARROWING = (
    "--tosa-version=1.0.2 --extension=none --max-conv-padding=0 --max-conv-dilation=1 "
    "--max-conv-stride=1 --max-pooling-padding=0 --max-pooling-stride=1 --max-pooling-kernel=2"
)
OPERATORS = "(?!transpose_conv2d).*"
SMALL_CASES = ("add_1_i32", "add_4x8_f32", "clamp_16x16_i8", "sigmoid_16x16_f32")
ROUNDS = 5


def processor_seconds(action: Callable[[], object]) -> float:
    """Of this process, and of the programs that it runs."""

    def so_far() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + usage.ru_utime + usage.ru_stime

    before = so_far()
    action()
    return so_far() - before


def seconds_for_call(run: Callable[..., object], graphs: list[bytes], inputs: list[Any]) -> float:
    return processor_seconds(lambda: [run(graph, inputs) for graph in graphs]) / len(graphs)


def graphs_to_call(networks: list[Path]) -> Iterator[tuple[str, bytes, list[Any]]]:
    for case in tosavec.cases(name=SMALL_CASES):
        yield case.name, case.graph.to_bytes(), case.inputs
    for folder in networks:
        yield folder.name, (folder / "test.tosa").read_bytes(), tosavec.load_case(folder).inputs


def race_calls(networks: list[Path]) -> bool:
    arms = importlib.import_module("tosa_reference_model").run
    # It prints two warnings about versions at each call.
    table = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    print("| graph | Arm's | ours, first | times faster | ours, again | times faster |", file=table)
    print("|---" * 6 + "|", file=table)
    all_same = True
    for name, graph, inputs in graphs_to_call(networks):
        is_small = name in SMALL_CASES
        again = [graph] * (2000 if is_small else 1)
        # Other padding makes each a graph that has not been seen.
        unseen = [graph + bytes(size) for size in range(1, 101)] * 20 if is_small else again
        rounds = []
        for _ in range(ROUNDS if is_small else 2):
            theirs = seconds_for_call(arms, unseen, inputs)
            reference_model._model.cache_clear()
            first = seconds_for_call(reference_model.run, unseen, inputs)
            seconds_for_call(reference_model.run, again, inputs)
            rounds.append((theirs, first, seconds_for_call(reference_model.run, again, inputs)))
        theirs, first, later = (min(column) * 1e6 for column in zip(*rounds, strict=True))
        print(
            f"| {name} | {theirs:,.1f} µs | {first:,.1f} µs | {theirs / first:.1f} "
            f"| {later:,.1f} µs | {theirs / later:.1f} |",
            file=table,
        )
        pairs = zip(reference_model.run(graph, inputs)[0], arms(graph, inputs)[0], strict=True)
        all_same &= all(np.array_equal(*pair) for pair in pairs if pair[0].dtype.kind in "biu")
    return all_same


def run_quietly(*arguments: str | Path) -> int:
    # With gdb on the PATH, the reference model spends seconds on a backtrace of each refusal.
    environment = {"PATH": "", "OMP_NUM_THREADS": "1"}
    return subprocess.run(arguments, env=environment, capture_output=True).returncode


def has_like_case(name: str) -> bool:
    try:
        tosavec.cases(name=name)[0]
    except tosavec.Error:
        return False
    return True


def take_cases(names: list[str]) -> int:
    return sum(len(case.inputs + case.expected) for case in tosavec.cases(name=names))


def race_cases(operators: str) -> None:
    generator = Path(sys.executable).with_name("tosa_verif_build_tests")
    model = Path(importlib.import_module("tosa_tools").__path__[0]) / "bin/tosa_reference_model"
    with tempfile.TemporaryDirectory() as folder:
        options = ("-o", folder, "--filter", f"({operators})$", *NARROWING.split())
        writing = processor_seconds(lambda: run_quietly(generator, *options))
        tests = sorted(Path(folder).glob("*/*/desc.json"))
        like = [test for test in tests if has_like_case(test.parent.name)]
        running = processor_seconds(
            lambda: [run_quietly(model, "--test_desc", test) for test in like]
        )
    names = [test.parent.name for test in like]
    theirs = writing * len(like) / len(tests) + running
    print(f"{len(like)} of upstream's {len(tests)} tests have a like one")
    print(f"upstream: {writing:.2f} s to write them all, {running:.2f} s to run those")
    # The kernel's share, which goes into fresh pages, varies most.
    for _ in range(ROUNDS):
        before = resource.getrusage(resource.RUSAGE_SELF).ru_stime
        ours = processor_seconds(lambda: take_cases(names))
        kernel = resource.getrusage(resource.RUSAGE_SELF).ru_stime - before
        print(f"tosavec: {ours:.3f} s ({kernel:.3f} s in the kernel), {theirs / ours:.0f} times")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    jobs = parser.add_subparsers(dest="job", required=True)
    jobs.add_parser("calls").add_argument("networks", metavar="NETWORK", type=Path, nargs="*")
    jobs.add_parser("cases").add_argument("operators", nargs="?", default=OPERATORS, help="a regex")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    tosavec.configure(threads=1)
    if options.job == "calls":
        return 0 if race_calls(options.networks) else 1
    race_cases(options.operators)
    return 0


if __name__ == "__main__":
    sys.exit(main())
