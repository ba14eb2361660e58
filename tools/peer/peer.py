"""Drives the programs of Arm's tosa-tools, from the environment in which it is installed."""

import importlib
import json
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

VERDICTS = {0: "valid", 1: "unpredictable", 2: "error"}


@cache
def program(name: str) -> str:
    """The binary itself: its launcher on the PATH starts Python for every test."""
    package = importlib.import_module("tosa_tools")
    return str(Path(package.__path__[0]) / "bin" / name)


def run(*arguments: object, timeout: float | None = None) -> subprocess.CompletedProcess[str]:
    command = [str(argument) for argument in arguments]
    return subprocess.run(
        command,
        # With gdb on the PATH, the reference model spends seconds on a backtrace of each refusal.
        env={"PATH": "", "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        check=False,
    )


@cache
def known_disagreements() -> re.Pattern[str]:
    lines = Path(__file__).with_name("known_disagreements.txt").read_text().splitlines()
    return re.compile("|".join(line for line in lines if line and not line.startswith("#")))


@dataclass
class PeerTest:
    folder: Path

    def __post_init__(self) -> None:
        self.description: dict[str, Any] = json.loads((self.folder / "desc.json").read_text())
        self.outputs: dict[str, str] = dict(
            zip(self.description["ofm_name"], self.description["ofm_file"], strict=True)
        )
        meta = self.description.get("meta", {})
        self.compliance: dict[str, Any] = meta.get("compliance", {}).get("tensors", {})

    def run_model(self, out: Path, timeout: float | None = None) -> str:
        """Leaves the reference results, in FP64, in `out`, and returns the verdict."""
        result = run(
            *(program("tosa_reference_model"), "--test_desc", self.folder / "desc.json"),
            *("--output_dir", out, "--operator_fbs", program("tosa.fbs")),
            f"--precise_mode={int(bool(self.compliance))}",
            timeout=timeout,
        )
        return VERDICTS.get(result.returncode, f"crash {result.returncode}")

    def files_of(self, name: str) -> list[str]:
        """The file of an output, and that of its block scales if it has any."""
        file = self.outputs[name]
        scales = self.compliance.get(name, {}).get("scale_tensor_name")
        if scales is None:
            return [file]
        return [file, self.outputs.get(scales, f"{Path(file).stem}_scale.npy")]

    def holds_scales(self, name: str) -> bool:
        """The verifier judges such an output together with its values."""
        return any(entry.get("scale_tensor_name") == name for entry in self.compliance.values())

    def rejection(self, name: str, result: Path, reference: Path) -> str | None:
        """What the peer's verifier has against `result`, given run_model()'s folder.

        Block scales are looked for beside `result`.
        """
        files = self.files_of(name)
        results = [result, *(result.with_name(file) for file in files[1:])]
        references = [reference / file for file in files]
        bounds = reference / f"bounds_{files[0]}"
        needs_bounds = self.description["test_requirements"].get("bounds_file_required")
        outcome = run(
            *(program("tosa_verify"), "--test_desc", self.folder / "desc.json", "--ofm_name", name),
            *("--imp_result_file", ",".join(map(str, results))),
            *("--ref_result_file", ",".join(map(str, references))),
            *(("--bnd_result_file", bounds) if needs_bounds else ()),
        )
        if outcome.returncode == 0:
            return None
        return f"status {outcome.returncode}: {' '.join(outcome.stderr.split())[:400]}"


def split_npy(path: Path) -> tuple[bytes, bytes]:
    """The header and the elements."""
    content = path.read_bytes()
    end = 10 + int.from_bytes(content[8:10], "little")
    return content[:end], content[end:]
