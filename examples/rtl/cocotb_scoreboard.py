"""Drives the RESCALE unit with tosavec's cases under cocotb, and has tosavec judge each result.

python cocotb_scoreboard.py [PLANT_FAULT]
"""

import sys
from pathlib import Path
from typing import Any

import cocotb  # type: ignore[import-not-found]
import numpy as np
from cocotb.runner import get_results, get_runner  # type: ignore[import-not-found]
from cocotb.triggers import Timer  # type: ignore[import-not-found]

import tosavec

HERE = Path(__file__).parent
# Each element costs two round trips to the simulator. serve_rescale.py is for larger tests.
MOST_ELEMENTS = 1024


def numbers(array: Any, is_unsigned: bool = False) -> list[int]:
    """tosavec's arrays are signed, also where RESCALE reads them as unsigned."""
    flat = np.ravel(array)
    return [int(one) for one in (flat.view(f"u{flat.itemsize}") if is_unsigned else flat)]


async def rescale(unit: Any, node: tosavec.Operator, operands: list[Any]) -> Any:
    values, multipliers, shifts, input_zp, output_zp = operands
    attributes, output = node.attributes, node.outputs[0]
    limits = np.iinfo(output.dtype)
    offset = -limits.min if attributes["output_unsigned"] else 0
    unit.least.value, unit.most.value = limits.min + offset, limits.max + offset
    unit.input_zp.value = numbers(input_zp, attributes["input_unsigned"])[0]
    unit.output_zp.value = numbers(output_zp, attributes["output_unsigned"])[0]
    unit.double_round.value = attributes["rounding_mode"] == "DOUBLE_ROUND"
    results = []
    # One more cycle than there are elements empties the pipeline.
    for index, value in enumerate([*numbers(values, attributes["input_unsigned"]), 0]):
        unit.value.value = value
        unit.multiplier.value = int(multipliers[index % len(multipliers)])
        unit.shift.value = int(shifts[index % len(shifts)])
        for level in (0, 1):
            unit.clock.value = level
            await Timer(1)
        results.append(unit.result.value.signed_integer)
    return np.array(results[1:]).astype(output.dtype).reshape(values.shape)


@cocotb.test()  # type: ignore[misc]
async def every_case_passes(unit: Any) -> None:
    assessments = []
    for case in tosavec.cases(config=HERE / "device.json", kind="positive"):
        if case.expected[0].size > MOST_ELEMENTS:
            continue
        (node,) = (own for own in case.graph.operators if own.name == "RESCALE")
        given = {value.name: data for value, data in zip(case.graph.inputs, case.inputs)}
        operands = [given.get(value.name, value.data) for value in node.inputs]
        assessments.append(tosavec.verify(case, [await rescale(unit, node, operands)]))
    report = tosavec.Report(assessments)
    print(report)
    assert report


if __name__ == "__main__":
    runner = get_runner("verilator")
    runner.build(
        verilog_sources=[HERE / "rescale.v"],
        hdl_toplevel="rescale",
        defines=dict.fromkeys(sys.argv[1:], 1),
        build_args=["-Wno-WIDTH"],
    )
    tests, failures = get_results(runner.test(Path(__file__).stem, "rescale"))
    sys.exit(0 if tests > 0 and failures == 0 else 1)
