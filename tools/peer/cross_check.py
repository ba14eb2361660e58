"""Runs a suite with tosavec and with Arm's reference model, and compares.

Verdicts must be equal, integer results the same bit for bit, and the peer's verifier must accept
our floating-point results. docs/peers.md explains each entry of known_disagreements.txt.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from peer import PeerTest, known_disagreements, run, split_npy


def compare(entry: dict[str, Any], ours: Path, timeout: float) -> tuple[str, str]:
    if entry["status"] == "skip":
        return "skipped", entry["cause"]
    if entry.get("unreadable"):
        return "disagree", entry["reason"]
    test = PeerTest(Path(entry["path"]))
    with tempfile.TemporaryDirectory() as scratch:
        reference = Path(scratch)
        try:
            verdict = test.run_model(reference, timeout)
        except subprocess.TimeoutExpired:
            return "too slow in the peer", ""
        if verdict != entry["verdict"]:
            return "disagree", f"peer: {verdict}, we: {entry['verdict']} {entry.get('rule', '')}"
        if verdict != "valid":
            return f"agree: {verdict}", ""
        outcome = "agree: the same bits"
        for name, file in test.outputs.items():
            if test.holds_scales(name) or all(
                split_npy(ours / part)[1] == split_npy(reference / part)[1]
                for part in test.files_of(name)
            ):
                continue
            outcome = "agree: within the bound"
            if rejection := test.rejection(name, ours / file, reference):
                return "disagree", rejection
        return outcome, ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tosavec", type=Path)
    parser.add_argument("suite", type=Path)
    parser.add_argument("-j", type=int, default=2)
    parser.add_argument("--timeout", type=float, default=60, help="seconds for one test")
    options = parser.parse_args()

    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.j) as pool:
        arguments = ("run", options.suite, "-o", scratch, "--verdict-only", "--json")
        entries = json.loads(run(options.tosavec, *arguments, "-j", options.j).stdout)["tests"]

        def check(entry: dict[str, Any]) -> tuple[str, str]:
            ours = Path(scratch) / Path(entry["path"]).relative_to(options.suite)
            return compare(entry, ours, options.timeout)

        for entry, (outcome, detail) in zip(entries, pool.map(check, entries), strict=True):
            line = f"{entry['name']}: {detail}"
            excused = outcome == "disagree" and known_disagreements().search(line)
            totals["known disagreement" if excused else outcome] += 1
            if not outcome.startswith("agree"):
                print("known:" if excused else f"{outcome}:", line, flush=True)
    for outcome, count in sorted(totals.items()):
        print(f"{count:6} {outcome}")
    return 1 if totals["disagree"] or not totals["agree: the same bits"] else 0


if __name__ == "__main__":
    sys.exit(main())
