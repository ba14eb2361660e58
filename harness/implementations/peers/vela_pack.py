"""Compiles many graphs for one start of Vela, as its imports take far longer than a small graph.

Usage: vela_pack.py SECONDS FOLDER [OPTION...]

Each folder in FOLDER holds a test.tosa. It gets output.txt with what Vela said, and then status.txt
with its exit status, or minus its signal. One that takes more than SECONDS gets SIGALRM.
"""

import os
import signal
import sys
import traceback
from pathlib import Path
from typing import NoReturn

from ethosu.vela.vela import main as vela  # type: ignore[import-not-found]


def compile_and_exit(folder: Path, options: list[str], seconds: int) -> NoReturn:
    signal.alarm(seconds)
    output = os.open(folder / "output.txt", os.O_WRONLY | os.O_CREAT)
    os.dup2(output, sys.stdout.fileno())
    os.dup2(output, sys.stderr.fileno())
    status = 1
    try:
        status = vela([*options, "--output-dir", str(folder), str(folder / "test.tosa")])
    except SystemExit as request:
        status = request.code if isinstance(request.code, int) else 1
    except Exception:
        traceback.print_exc()
    sys.stdout.flush()
    sys.stderr.flush()
    # Unloading the modules would take longer than the graph did.
    os._exit(status or 0)


def main() -> None:
    seconds, root, *options = sys.argv[1:]
    for graph in sorted(Path(root).glob("*/test.tosa")):
        folder = graph.parent
        # A process for each, so that no graph sees what another has left.
        child = os.fork()
        if child == 0:
            compile_and_exit(folder, options, int(seconds))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        (folder / "status.txt").write_text(str(status))


if __name__ == "__main__":
    main()
