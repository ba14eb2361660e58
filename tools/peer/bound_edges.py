"""Checks that `tosavec verify` and Arm's verifier draw each kind of bound in the same place.

For one test of each operator, type and kind, it moves our result step by step until tosavec rejects
it. The peer must accept the last step before that, and reject that one.
"""

import argparse
import json
import re
import struct
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from peer import PeerTest, known_disagreements, run, split_npy

WIDTHS = {"FP32": "I", "FP16": "H", "BF16": "H", "FP8E4M3": "B", "FP8E5M2": "B", "INT32": "I"}
# Which elements move, and which way: one element tests its own bound; all alike, the bias; all in
# turn up and down, the variance.
MOVES: dict[str, Callable[[int], int]] = {
    "one up": lambda index: int(index == 0),
    "one down": lambda index: -int(index == 0),
    "all up": lambda index: 1,
    "all apart": lambda index: 1 - index % 2 * 2,
}
MOST_BYTES = 40000


def moved(data: bytes, code: str, move: str, steps: int) -> bytes:
    """Steps are neighbouring values. Sign and magnitude become one ordered number and back."""
    count = len(data) // struct.calcsize(code)
    sign = 1 << (8 * struct.calcsize(code) - 1)
    values = list(struct.unpack(f"<{count}{code}", data))
    for index in range(1 if move.startswith("one") else count):
        ordered = sign - values[index] if values[index] >= sign else values[index]
        ordered = max(1 - sign, min(sign - 1, ordered + MOVES[move](index) * steps))
        values[index] = ordered if ordered >= 0 else sign - ordered
    return struct.pack(f"<{count}{code}", *values)


def edges(tosavec: Path, test: PeerTest, scratch: Path) -> Iterator[tuple[str, str | None]]:
    """For each move, the rule that tosavec names at its edge and how the peer differs there."""
    name, file = next(iter(test.outputs.items()))
    entry = test.compliance[name]
    run(tosavec, "run", test.folder, "-o", scratch / "ours", "--verdict-only")
    test.run_model(scratch)
    result = scratch / "ours" / file
    header, data = split_npy(result)
    code = WIDTHS[entry["data_type"]]

    def our_rule(move: str, steps: int) -> str | None:
        result.write_bytes(header + moved(data, code, move, steps))
        arguments = ("verify", test.folder, "--results", result.parent, "--json")
        cause: str | None = json.loads(run(tosavec, *arguments).stdout)["tests"][0].get("cause")
        return cause and cause.split(": ")[-1]

    for move in list(MOVES)[: 4 if entry["mode"] == "DOT_PRODUCT" else 2]:
        inside, outside = 0, 1
        while not our_rule(move, outside) and outside < 1 << 32:
            inside, outside = outside, outside * 4
        while outside - inside > 1:
            middle = (inside + outside) // 2
            inside, outside = (inside, middle) if our_rule(move, middle) else (middle, outside)
        our_rule(move, inside)
        too_strict = test.rejection(name, result, scratch)
        if not (rule := our_rule(move, outside)):
            continue
        if too_strict:
            yield rule, f"{move}: the peer rejects {inside} steps: {too_strict}"
        elif not test.rejection(name, result, scratch):
            yield rule, f"{move}: the peer accepts {outside} steps, we name '{rule}'"
        else:
            yield rule, None


def one_of_each_kind(suite: Path) -> list[PeerTest]:
    chosen: dict[tuple[object, ...], PeerTest] = {}
    for description in sorted(suite.rglob("desc.json")):
        test = PeerTest(description.parent)
        entry = next(iter(test.compliance.values()), None)
        size = sum(file.stat().st_size for file in test.folder.iterdir())
        special = re.search(r"_(fs|is|full)(_|$)", test.folder.name)
        if not entry or entry["data_type"] not in WIDTHS or size > MOST_BYTES or special:
            continue
        has_bias_test = entry.get("dot_product_info", {}).get("s", 0) >= 3
        operator = re.sub(r"_[0-9x]+$", "", test.folder.parent.name)
        # Exactness is the same check for every operator.
        operator = "" if entry["mode"] == "EXACT" else operator
        chosen.setdefault((operator, entry["data_type"], entry["mode"], has_bias_test), test)
    return list(chosen.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tosavec", type=Path)
    parser.add_argument("suite", type=Path)
    options = parser.parse_args()
    totals: Counter[tuple[str, str]] = Counter()
    for test in one_of_each_kind(options.suite):
        with tempfile.TemporaryDirectory() as scratch:
            for rule, difference in edges(options.tosavec, test, Path(scratch)):
                line = f"{test.folder.name}: {difference}"
                outcome = "known" if known_disagreements().search(line) else "disagree"
                totals[rule, outcome if difference else "agree"] += 1
                if difference:
                    print(f"{outcome}: {line}", flush=True)
    for (rule, outcome), count in sorted(totals.items()):
        print(f"{count:6} {outcome}: {rule}")
    return 1 if not totals or any(outcome == "disagree" for _, outcome in totals) else 0


if __name__ == "__main__":
    sys.exit(main())
