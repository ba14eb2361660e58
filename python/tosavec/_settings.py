from . import _native


def configure(
    *,
    threads: int | None = None,
    max_file_bytes: int | None = None,
    max_tensor_bytes: int | None = None,
    max_iterations: int | None = None,
    max_made_up_bytes: int | None = None,
    max_rank: int | None = None,
    max_nesting: int | None = None,
) -> dict[str, int]:
    """Sets the threads (0 is one for each core) and the limits of every later call.

    Returns all settings as they were, so that `configure(**before)` restores them.
    """
    limits = {
        "max_file_bytes": max_file_bytes,
        "max_tensor_bytes": max_tensor_bytes,
        "max_iterations": max_iterations,
        "max_made_up_bytes": max_made_up_bytes,
        "max_rank": max_rank,
        "max_nesting": max_nesting,
    }
    changes: dict[str, int | None] = {name: own for name, own in limits.items() if own is not None}
    if threads is not None:
        changes["jobs"] = threads or None
    before = _native.configure(changes)
    return {"threads": before.pop("jobs"), **before}
