#!/usr/bin/env python3
"""Runs LLVM's own TOSA tests, its folder mlir/test/Dialect/Tosa, as a corpus.

A part of a file that expects an error should get one. Every other part goes through the passes of
the file's RUN lines, and `tosavec diff --against` compares what comes out with what went in.
"""

import argparse
import json
import re
import shlex
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# These change nothing, or exist only in a build of LLVM for its own tests.
NO_REWRITE = re.compile(r"-+(split-input|verify|mlir-|allow-|test-|tosa-(attach|validate|test))")


def pass_lists(text: str) -> Iterator[list[str]]:
    for command in re.findall(r"RUN: mlir-opt ([^|\n]*)", text):
        words = [word for word in shlex.split(command) if word != "%s"]
        if passes := [word for word in words if not NO_REWRITE.match(word)]:
            yield passes


def tests_of(*words: str | Path) -> list[dict[str, Any]]:
    done = subprocess.run(["tosavec", *words, "--json"], capture_output=True, text=True)
    if not done.stdout:
        return [{"name": "", "status": "unread", "reason": done.stderr.strip()}]
    tests: list[dict[str, Any]] = json.loads(done.stdout)["tests"]
    return tests


def outcomes(text: str, part: str, folder: Path, opt: str) -> Iterator[tuple[str, str]]:
    before, after = folder / "before.mlir", folder / "after.mlir"
    before.write_text(part)
    if expected := re.search(r"expected-error.*?\{\{(.*)\}\}", part):
        tests = tests_of("run", before)
        refused = any(test.get("verdict") in ("error", "unpredictable") for test in tests)
        outcome = "refused" if refused else tests[0].get("verdict") or tests[0]["status"]
        yield f"expects an error: {outcome}", f"{expected[1]} | {tests[0].get('reason', '')}"
        return
    for passes in pass_lists(text):
        command: list[str | Path] = [opt, "--allow-unregistered-dialect", *passes, before]
        if subprocess.run([*command, "-o", after], capture_output=True).returncode != 0:
            yield "rewritten: mlir-opt failed", ""
            continue
        for test in tests_of("diff", before, "--against", after, "--level", "none"):
            yield f"rewritten: {test['status']}", f"{test['name']} {test.get('reason', '')}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--mlir-opt", default="mlir-opt-22")
    arguments = parser.parse_args()
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for file in arguments.files:
            text = file.read_text()
            for part in re.split(r"^// -----\s*$", text, flags=re.MULTILINE):
                function = re.search(r"^\s*func\.func (?:private )?@(\w+)", part, re.MULTILINE)
                if not function:
                    continue
                for outcome, detail in outcomes(text, part, Path(folder), arguments.mlir_opt):
                    counts[outcome] += 1
                    if not outcome.endswith(("refused", "pass")):
                        print(outcome, file.stem, function[1], detail, sep="\t", flush=True)
    for outcome, count in sorted(counts.items()):
        print(f"{count:5} {outcome}")


if __name__ == "__main__":
    main()
