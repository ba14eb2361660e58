from . import _native
from ._options import whole_number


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
    changes = {
        name: whole_number(name, limit, 1, 2**63 - 1)
        for name, limit in limits.items()
        if limit is not None
    }
    if threads is not None:
        changes["threads"] = whole_number("threads", threads, 0, 4096)
    return _native.configure(changes)
