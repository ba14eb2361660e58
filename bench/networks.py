#!/usr/bin/env python3
"""Times whole processes on real networks, on one thread: Arm's model, and tosavec judged and not.

Each NETWORK is a test folder with a desc.json. Prints a Markdown table. Exits with 1 if an
integer output differs from Arm's.
"""

import argparse
import ast
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    processor_seconds: float
    peak_megabytes: float

    def __str__(self) -> str:
        return (
            f"{self.seconds:.3f} s ({self.processor_seconds:.3f} s), {self.peak_megabytes:.0f} MB"
        )


def measure(command: list[str | Path]) -> Cost:
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            log.seek(0)
            output = log.read().decode(errors="replace")
            sys.exit(f"{command[0]} ended with status {process.returncode}:\n{output}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def read_npy(path: Path) -> tuple[str, tuple[int, ...], bytes]:
    """Type code, shape and elements. NumPy itself would raise every child's peak memory."""
    content = path.read_bytes()
    start = 10 + int.from_bytes(content[8:10], "little")
    header = ast.literal_eval(content[10:start].decode())
    return header["descr"][1:], header["shape"], content[start:]


def compare_outputs(names: list[str], ours: Path, theirs: Path) -> bool | None:
    """Whether the integer outputs have the same bits. None if there are none."""
    pairs = [(read_npy(ours / name), read_npy(theirs / name)) for name in names]
    same = [own == other for own, other in pairs if other[0][0] in "iub"]
    return all(same) if same else None


def race(network: Path, tosavec: Path, model: Path, repeats: int) -> tuple[str, bool | None]:
    """One row of the table, and what compare_outputs() says."""
    description = network / "desc.json"
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        arms: list[str | Path] = [model, "--test_desc", description, "--output_dir", theirs]
        run: list[str | Path] = [tosavec, "run", network, "-j", "1", "-o", ours]
        commands = [arms, run, [*run, "--verdict-only"]]
        turns = [[measure(command) for command in commands] for _ in range(repeats)]
        arm, judged, unjudged = (min(costs) for costs in zip(*turns, strict=True))
        outputs = json.loads(description.read_text())["ofm_file"]
        same = compare_outputs(outputs, Path(ours), Path(theirs))
    cells = [
        network.name,
        str(arm),
        str(judged),
        str(unjudged),
        f"{arm.seconds / judged.seconds:.1f}",
        f"{arm.seconds / unjudged.seconds:.0f}",
        {True: "the same bits", False: "DIFFERENT", None: "none"}[same],
    ]
    return "| " + " | ".join(cells) + " |", same


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", metavar="NETWORK", type=Path, nargs="+")
    parser.add_argument("--tosavec", type=Path, default=Path("build/tosavec"))
    parser.add_argument(
        "--model",
        type=Path,
        required=True,
        help="the compiled tosa_reference_model, not the Python script of that name",
    )
    parser.add_argument("--repeats", type=int, default=5, help="take the best of so many turns")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    print("Elapsed time (processor time), peak memory.\n")
    print(
        "| network | Arm's model | `run` | `run --verdict-only` "
        "| judged, times faster | unjudged, times faster | integer outputs |"
    )
    print("|---" * 7 + "|")
    status = 0
    for network in options.networks:
        row, same = race(network, options.tosavec, options.model, options.repeats)
        print(row, flush=True)
        if same is False:
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
