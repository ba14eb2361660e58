"""Every input of an elementwise operator: `sweep`."""

from typing import Literal

from . import _native
from ._implementations import AnyImplementation, open_pair, to_native
from ._options import Names, StrPath, Types, device_options, to_names, to_seed
from ._reports import Report, parse_report


def sweep(
    impl: AnyImplementation = "executor",
    *,
    op: Names = None,
    dtype: Types = None,
    size: Literal["smoke", "conformance", "full"] = "conformance",
    seed: int = 0,
    spec: str = "1.0",
    findings: StrPath = "findings",
    shard: str = "1/1",
    resume: StrPath | None = None,
    allow_skips: bool = False,
    profile: Names = None,
    extension: Names = None,
    config: StrPath | None = None,
) -> Report:
    """As `tosavec sweep`. Each of the report's tests is a row, with `details["sweep"]`."""
    options = device_options(config, profile, extension, dtype) | {
        "op": to_names(op),
        "size": size,
        "seed": to_seed(seed),
        "spec": str(spec),
        "findings": findings,
        "shard": shard,
        "resume": resume,
    }
    opened, _ = open_pair(impl, "oracle")
    return parse_report(_native.sweep(to_native(opened), options), allow_skips)
