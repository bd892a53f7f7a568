"""Where things are: the workspace, the files that ship with the package, and paths named in a config."""

import os
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent


def workspace_path(chosen: str | Path | None = None) -> Path:
    """Return the workspace's folder: the chosen one, else `CAPBENCH_WORKSPACE`, else `./runs`."""
    return Path(chosen or os.environ.get("CAPBENCH_WORKSPACE") or "runs").expanduser().resolve()


@cache
def bundled(relative: str) -> Path:
    """Return the path of a top-level file of the repository, such as `app.py`. A wheel carries these in `_bundled`."""
    root = _PACKAGE / "_bundled"
    return (root if root.is_dir() else _PACKAGE.parent) / relative


def locate(name: str, base: Path | None) -> Path | None:
    """Return the existing path that a config means, or None. It is sought in `base`, then the working directory."""
    path = Path(name).expanduser()
    candidates = [base / path, path] if base else [path]
    # os.path.exists says False, where Path.exists raises, for a name that is too long to be a path.
    return next((candidate.resolve() for candidate in candidates if os.path.exists(candidate)), None)  # noqa: PTH110
