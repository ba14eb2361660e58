"""Generate, run and fuzz tests for TOSA implementations. docs/python.md is the manual."""

from . import _native, reference_model
from ._answers import Result
from ._builder import Builder
from ._cases import Case, Cases, cases, load_case, load_cases
from ._errors import Error, IllegalGraph, LimitPassed, Mismatch, Skipped, Unpredictable, Unsupported
from ._fuzzing import Campaign, Finding, fuzz
from ._graph import Block, Graph, Operator, Value, Verdict, load
from ._implementations import Implementation, implementations
from ._judging import Reduction, check, diff, reduce, verify
from ._kernels import Kernels
from ._reports import Assessment, Report
from ._running import run
from ._settings import configure
from ._sweeping import sweep

__version__: str = _native.version

__all__ = [
    "Assessment",
    "Block",
    "Builder",
    "Campaign",
    "Case",
    "Cases",
    "Error",
    "Finding",
    "Graph",
    "IllegalGraph",
    "Implementation",
    "Kernels",
    "LimitPassed",
    "Mismatch",
    "Operator",
    "Reduction",
    "Report",
    "Result",
    "Skipped",
    "Unpredictable",
    "Unsupported",
    "Value",
    "Verdict",
    "cases",
    "check",
    "configure",
    "diff",
    "fuzz",
    "implementations",
    "load",
    "load_case",
    "load_cases",
    "reduce",
    "reference_model",
    "run",
    "sweep",
    "verify",
]
