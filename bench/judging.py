#!/usr/bin/env python3
"""Measures `tosavec verify` on real networks: what it costs, and which faults it catches.

Each NETWORK is a test folder with a desc.json, and with torch-N.npy for output N, as another
implementation computed it. Prints a Markdown table. It needs NumPy.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from networks import measure
from numpy.typing import NDArray

Rows = NDArray[np.float32]


def load(path: Path) -> Rows:
    """BF16 is stored as its bits."""
    stored = np.load(path)
    if stored.dtype == np.uint16:
        stored = (stored.astype(np.uint32) << 16).view(np.float32)
    return np.asarray(stored, np.float32).reshape(-1, stored.shape[-1])


def save_like(path: Path, rows: Rows, original: Path) -> None:
    like = np.load(original, mmap_mode="r")
    bits = rows.view(np.uint32)
    rounded = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16 if like.dtype == np.uint16 else rows
    np.save(path, rounded.astype(like.dtype).reshape(like.shape))


def with_one_nan(rows: Rows) -> Rows:
    rows[-1, rows.shape[1] // 2] = np.nan
    return rows


def with_best_two_swapped(rows: Rows) -> Rows:
    best = np.argsort(rows[-1])[-2:]
    rows[-1, best] = rows[-1, best[::-1]]
    return rows


def with_one_wrong_row(rows: Rows) -> Rows:
    rows[len(rows) // 2] = np.roll(rows[len(rows) // 2], 1)
    return rows


FAULTS: dict[str, Callable[[Rows], Rows]] = {
    "zeros": np.zeros_like,
    "a lost sign": np.abs,
    "one NaN": with_one_nan,
    "best two swapped": with_best_two_swapped,
    "one wrong row": with_one_wrong_row,
}
WORDS = {0: "pass", 1: "fail", 3: "undecided"}
ERRORS = [size * 10.0**power for power in range(-6, 0) for size in (1, 2, 5)]


def try_network(network: Path, tosavec: Path, model: Path, work: Path) -> list[str]:
    names = json.loads((network / "desc.json").read_text())["ofm_name"]
    files = {name: network / f"torch-{number}.npy" for number, name in enumerate(names)}
    largest = max(names, key=lambda name: files[name].stat().st_size)

    def verify(results: dict[str, Path]) -> list[str | Path]:
        given = [f"--result={name}={file}" for name, file in results.items()]
        return [tosavec, "verify", network, "-j", "1", "--bounds", work / "bounds", *given]

    def judged(rows: Rows) -> str:
        save_like(work / "spoilt.npy", rows, files[largest])
        command = verify({**files, largest: work / "spoilt.npy"})
        return WORDS[subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode]

    def least_error(wanted: set[str]) -> str:
        right = load(files[largest])
        caught = (e for e in ERRORS if judged(right * np.float32(1 + e)) in wanted)
        return f"{next(caught, np.inf):.0e}"

    arm = measure([model, "--test_desc", network / "desc.json", "--output_dir", work])
    costs = [arm, measure(verify(files)), measure(verify(files))]
    return [
        network.name,
        *(f"{cost.processor_seconds:.2f} s, {cost.peak_megabytes:.0f} MB" for cost in costs),
        *(judged(spoil(load(files[largest]))) for spoil in FAULTS.values()),
        least_error({"undecided", "fail"}),
        least_error({"fail"}),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="+", type=Path, metavar="NETWORK")
    parser.add_argument("--model", type=Path, required=True, help="Arm's reference model")
    parser.add_argument("--tosavec", type=Path, default=Path("build/tosavec"))
    arguments = parser.parse_args()
    heads = ["network", "Arm's model", "verify", "with stored bounds", *FAULTS]
    heads += ["too large by this does not pass", "by this fails"]
    print("|", " | ".join(heads), "|\n|" + "---|" * len(heads))
    for network in arguments.networks:
        with tempfile.TemporaryDirectory() as work:
            cells = try_network(network, arguments.tosavec, arguments.model, Path(work))
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
