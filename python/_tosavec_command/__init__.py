"""Starts the `tosavec` command. It stands outside the package, so that NumPy is not imported."""

import importlib.util
import os
import signal
import sys


def _find_program() -> str:
    # An editable install spreads the package over two folders.
    package = importlib.util.find_spec("tosavec")
    folders = package.submodule_search_locations if package else None
    for folder in folders or []:
        program = os.path.join(folder, "bin", "tosavec")
        if os.path.exists(program):
            return program
    sys.exit("tosavec: the package has lost its command: install it again")


def main() -> None:
    # For implementations named python:MODULE:FUNCTION.
    os.environ.setdefault("TOSAVEC_PYTHON", sys.executable)
    # Python ignores these, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    # With our own name, as a link named tosa_reference_model stands in for that.
    os.execv(_find_program(), sys.argv)
