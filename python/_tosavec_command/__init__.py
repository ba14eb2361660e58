"""Starts the `tosavec` command. It stands outside the package, so that NumPy is not imported."""

import os
import signal
import sys


def main() -> None:
    packages = os.path.dirname(os.path.dirname(__file__))
    program = os.path.join(packages, "tosavec", "bin", "tosavec")
    # For implementations named python:MODULE:FUNCTION.
    os.environ.setdefault("TOSAVEC_PYTHON", sys.executable)
    # Python ignores these, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])
