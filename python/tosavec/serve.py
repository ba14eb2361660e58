"""`python -m tosavec.serve MODULE:FUNCTION` is the program behind `python:MODULE:FUNCTION`.

It speaks the protocol of `serve:`, which docs/hardware.md describes.
"""

import json
import os
import pkgutil
import sys
import traceback
from pathlib import Path
from typing import TextIO

from ._answers import Caller
from ._cases import load_case

_STATUSES = {"valid": 0, "unpredictable": 1, "error": 2, "unsupported": 77}
_CRASHED = 3


def _answer(caller: Caller, request: dict[str, str]) -> dict[str, int | str]:
    case = load_case(request["desc"])._native
    answer = caller(case.graph, case.inputs)
    if caller.first_crash:
        traceback.print_exception(caller.first_crash)
        caller.first_crash = None
    if answer.status == "valid":
        case.write_outputs(Path(request["out"]), answer.outputs)
    return {"status": _STATUSES.get(answer.status, _CRASHED), "message": answer.message}


def _take_standard_output() -> TextIO:
    """What the function prints goes to standard error, where it cannot pass for an answer."""
    own = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return own


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("usage: python -m tosavec.serve MODULE:FUNCTION")
    answers = _take_standard_output()
    caller = Caller(pkgutil.resolve_name(sys.argv[1]), sys.argv[1])
    for line in sys.stdin:
        print(json.dumps(_answer(caller, json.loads(line))), file=answers, flush=True)


if __name__ == "__main__":
    main()
