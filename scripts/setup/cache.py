"""The per-user cache, and the ways to change it that survive a kill or a second script."""

from __future__ import annotations

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .messages import SetupError, say, size


def root() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "hexzero"


def scratch() -> Path:
    """The folder for unfinished work. It exists, and starts empty, inside `locked`."""
    return root() / "scratch"


@contextmanager
def locked() -> Iterator[None]:
    """Makes this process the cache's only writer."""
    root().mkdir(parents=True, exist_ok=True)
    with (root() / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another set-up that is writing to {root()}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        # A pip that outlives a killed script still writes here, so it shares the lock.
        os.set_inheritable(lock.fileno(), True)
        shutil.rmtree(scratch(), ignore_errors=True)
        scratch().mkdir()
        try:
            yield
        finally:
            shutil.rmtree(scratch(), ignore_errors=True)


def require_space(megabytes: float) -> None:
    free = shutil.disk_usage(root()).free / 1e6
    if free < megabytes:
        raise SetupError(
            f"the set-up needs {size(megabytes)} in {root()}, which has {size(free)} free. "
            "Free some space, or set XDG_CACHE_HOME to a folder on a larger disk."
        )


def point(link: Path, target: Path) -> None:
    """Makes `link` a symlink to `target`, with no moment at which it is missing."""
    if link.is_symlink() and os.readlink(link) == str(target):
        return
    if link.is_dir() and not link.is_symlink():
        if link.resolve() == (link.parent / target).resolve():
            return
        raise SetupError(f"{link} is a folder, and the set-up needs a link there. Move it away.")
    fresh = link.with_name(f"{link.name}.{os.getpid()}")
    try:
        fresh.unlink(missing_ok=True)  # In a container, a killed run may have had the same pid.
        fresh.symlink_to(target)
        fresh.replace(link)
    finally:
        fresh.unlink(missing_ok=True)
