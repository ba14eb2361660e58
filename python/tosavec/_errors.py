"""The exceptions. A verdict is never one, unless a user's function raises it."""

import unittest


class Error(Exception):
    """The job cannot be done: a wrong argument, an unreadable file, a limit passed."""

    __module__ = "tosavec"


class Unsupported(Error, NotImplementedError):
    """The input is sound, but the implementation lacks something. Its test is skipped."""

    __module__ = "tosavec"


class NotCarried(Unsupported):
    """The implementation's interface has no way to take this test, which is outside its claim."""


class LimitPassed(Error):
    """The job passes a limit that `configure` can raise."""

    __module__ = "tosavec"


class IllegalGraph(Exception):
    """An implementation raises this to give the verdict "error": an ERROR_IF holds."""

    __module__ = "tosavec"


class Unpredictable(Exception):
    """An implementation raises this to give the verdict "unpredictable": a REQUIRE fails."""

    __module__ = "tosavec"


class Mismatch(AssertionError):
    """`check` found the implementation wrong."""

    __module__ = "tosavec"


class Skipped(unittest.SkipTest):
    """`check` could neither pass nor fail the case. pytest and unittest report a skip."""

    __module__ = "tosavec"

    def __init__(self, reason: str, is_within_claim: bool = True) -> None:
        super().__init__(reason)
        self.is_within_claim = is_within_claim
