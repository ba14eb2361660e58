"""Times upstream's generator and model beside `gen`, on tests of the same names and on one thread.

python tools/peer/gen_speed.py build/tosavec [REGEX_OF_OPERATORS]
"""

import resource
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from peer import program, run

# Each attribute at its least, as upstream would otherwise write every combination.
NARROWING = (
    "--tosa-version=1.0.2 --extension=none --max-conv-padding=0 --max-conv-dilation=1 "
    "--max-conv-stride=1 --max-pooling-padding=0 --max-pooling-stride=1 --max-pooling-kernel=2"
)
# TRANSPOSE_CONV2D cannot be narrowed, and its slow tests would outnumber those of any other.
OPERATORS = "(?!transpose_conv2d).*"


def processor_seconds(action: Callable[[], object]) -> float:
    """User and system time of the programs that it runs, which other work disturbs little."""

    def so_far() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = so_far()
    action()
    return so_far() - before


def main(tosavec: str, operators: str = OPERATORS) -> None:
    with tempfile.TemporaryDirectory() as folder:
        generator = Path(sys.executable).with_name("tosa_verif_build_tests")
        options = ("-o", f"{folder}/theirs", "--filter", f"({operators})$", *NARROWING.split())
        generating = processor_seconds(lambda: run(generator, *options))
        tests = sorted(Path(folder).glob("theirs/*/*/desc.json"))
        like = [
            t
            for t in tests
            if run(tosavec, "gen", "--dry-run", "--name", t.parent.name).returncode == 0
        ]
        model = program("tosa_reference_model")
        running = processor_seconds(lambda: [run(model, "--test_desc", test) for test in like])
        gen = (tosavec, "gen", "-j1", "--graph-format=tosa", "-o", f"{folder}/ours")
        names = [f"--name={test.parent.name}" for test in like]
        ours = processor_seconds(lambda: run(*gen, *names).check_returncode())
    theirs = generating * len(like) / len(tests) + running
    print(f"{len(like)} of upstream's {len(tests)} tests have a like one")
    print(f"upstream: {generating:.2f} s to write them all, {running:.2f} s to run those")
    print(f"tosavec: {ours:.2f} s, which is {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main(*sys.argv[1:])
