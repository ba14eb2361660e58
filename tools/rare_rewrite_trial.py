#!/usr/bin/env python3
"""Measures how many rewrites that differ only on rare inputs `tosavec diff --against` catches.

Each pair of graphs has up to two drawn operators, and then a choice that one of the two makes at
another place. That place is the value which the operators give for one drawn input, so the pair is
known to differ. As many right rewrites are drawn. It needs the Python package and the command.
"""

import argparse
import random
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import tosavec

Ending = Callable[[tosavec.Builder, Any, Any, bool], Any]
SHAPE = [4, 8]


def at_a_tie(b: tosavec.Builder, x: Any, place: Any, changed: bool) -> Any:
    return b.op("GREATER_EQUAL" if changed else "GREATER", x, place)


def at_one_value(b: tosavec.Builder, x: Any, place: Any, changed: bool) -> Any:
    if not changed:
        return b.op("IDENTITY", x)
    return b.op("SELECT", b.op("EQUAL", x, place), place * 2 + 1, x)


def in_a_window(b: tosavec.Builder, x: Any, place: Any, changed: bool) -> Any:
    step = np.maximum(np.abs(place) // 4096, 1) if place.dtype.kind == "i" else np.abs(place) / 4096
    return b.op("GREATER", x, place - step if changed else place + step)


def behind_a_difference(b: tosavec.Builder, x: Any, place: Any, changed: bool) -> Any:
    distance = b.op("ABS", b.op("SUB", x, place))
    zero = np.zeros_like(place)
    return b.op("GREATER_EQUAL" if changed else "GREATER", distance, zero)


def turned_round(b: tosavec.Builder, x: Any, place: Any, changed: bool) -> Any:
    return b.op("MAXIMUM", *((place, x) if changed else (x, place)))


def either_way(b: tosavec.Builder, x: Any, place: Any, changed: bool) -> Any:
    if not changed:
        return b.op("GREATER_EQUAL", x, place)
    return b.op("LOGICAL_OR", b.op("GREATER", x, place), b.op("EQUAL", place, x))


WRONG: list[Ending] = [at_a_tie, at_one_value, in_a_window, behind_a_difference]
RIGHT: list[Ending] = [turned_round, either_way]


def draw_pair(draw: random.Random, ending: Ending) -> list[tosavec.Graph] | None:
    """None unless the two differ on the drawn input, or are meant to be alike."""
    dtype = draw.choice(["float32", "float16", "int32"])
    scale = 10 ** draw.uniform(2, 5) if dtype == "int32" else 10 ** draw.uniform(-1, 1.5)
    names = ["ADD", "SUB", "MUL", "ABS", "MAXIMUM"]
    names += ["BITWISE_XOR", "INTDIV"] if dtype == "int32" else ["CEIL"]
    steps = [(draw.choice(names), draw.uniform(2, 50)) for _ in range(draw.randint(0, 2))]
    witness = [np.full(SHAPE, draw.uniform(-scale, scale)).astype(dtype)]

    def start() -> tuple[tosavec.Builder, Any]:
        builder = tosavec.Builder()
        x = builder.op("IDENTITY", builder.input("x", dtype, SHAPE))
        for name, number in steps:
            others = [] if name in ("ABS", "CEIL") else [np.full([1, 1], number).astype(dtype)]
            x = builder.op(name, x, *others)
        return builder, x

    builder, x = start()
    place = np.array(tosavec.run(builder.graph(x), witness).outputs[0][:1, :1])
    graphs = []
    for changed in (False, True):
        builder, x = start()
        graphs.append(builder.graph(ending(builder, x, place, changed)))
    first, second = (tosavec.run(graph, witness).outputs for graph in graphs)
    if not first or not second:
        return None
    verdict = tosavec.verify(tosavec.Case(graphs[0], witness), second)
    return graphs if verdict.failed or ending in RIGHT else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    draw = random.Random(arguments.seed)
    for label, endings in (("wrong", WRONG), ("right", RIGHT)):
        statuses: Counter[int] = Counter()
        while statuses.total() < arguments.count:
            ending = draw.choice(endings)
            if (graphs := draw_pair(draw, ending)) is None:
                continue
            with tempfile.TemporaryDirectory() as folder:
                files = [Path(folder, name) for name in ("a.tosa", "b.tosa")]
                for graph, file in zip(graphs, files, strict=True):
                    graph.save(file)
                command: list[str | Path] = ["tosavec", "diff", files[0], "--against", files[1]]
                status = subprocess.run(command, capture_output=True, check=False).returncode
            statuses[status] += 1
            if (status == 1) != (label == "wrong"):
                print(f"status {status} for {ending.__name__} in\n{graphs[1]}")
        print(f"{label}: {statuses[1]} fail, {statuses[0]} pass, {statuses[3]} are undecided")


if __name__ == "__main__":
    main()
