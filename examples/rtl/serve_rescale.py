#!/usr/bin/env python3
"""Serves tests to the RESCALE unit under Icarus Verilog.

    iverilog -g2012 -o unit rescale.v rescale_bench.v
    tosavec run suite --impl serve:'./serve_rescale.py unit' --tensor-format hex

Every tensor, constants too, is a hex file already. outline.json gives the rest.
"""

import json
import math
import subprocess
import sys
from pathlib import Path
from typing import Any

VALID = 0
CRASHED = 3
UNSUPPORTED = 77
OPERANDS = ("input", "multiplier", "shift", "input_zp", "output_zp")

Json = dict[str, Any]


def plusargs(node: Json, folder: Path, out: Path) -> Json:
    source, multiplier = node["inputs"][:2]
    result = node["outputs"][0]
    attributes = node["attributes"]
    files = {role: folder / operand["file"] for role, operand in zip(OPERANDS, node["inputs"])}
    return files | {
        "output": out / result["file"],
        "elements": math.prod(source["shape"]),
        "channels": math.prod(multiplier["shape"]),
        "input_bits": source["type"].removeprefix("INT"),
        "output_bits": result["type"].removeprefix("INT"),
        "input_unsigned": int(attributes["input_unsigned"]),
        "output_unsigned": int(attributes["output_unsigned"]),
        "double_round": int(attributes["rounding_mode"] == "DOUBLE_ROUND"),
    }


def run_test(unit: str, request: Json) -> Json:
    folder = Path(request["desc"]).parent
    nodes = json.loads((folder / "outline.json").read_text())["operators"]
    if [node["op"] for node in nodes] != ["RESCALE"]:
        return {"status": UNSUPPORTED, "message": "the unit runs one RESCALE"}
    arguments = plusargs(nodes[0], folder, Path(request["out"]))
    command = ["vvp", "-n", unit, *(f"+{key}={value}" for key, value in arguments.items())]
    run = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if run.returncode != 0:
        return {"status": CRASHED, "message": run.stdout + run.stderr}
    return {"status": VALID}


def main() -> None:
    for line in sys.stdin:
        print(json.dumps(run_test(sys.argv[1], json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
