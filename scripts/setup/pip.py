"""Runs pip, with the user's own configuration. Call these with the cache locked."""

from __future__ import annotations

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from . import cache
from .messages import SetupError

# pip's cache would keep a second copy of everything.
OPTIONS = ("--no-cache-dir", "--disable-pip-version-check")


def _python(python: Path | str, *arguments: Path | str) -> bool:
    # Wheels of this size can overflow a /tmp that lives in memory. pip's own rule against running
    # outside a venv guards the system's packages, which nothing here changes.
    environment = dict(os.environ, TMPDIR=str(cache.scratch()), PIP_REQUIRE_VIRTUALENV="0")
    finished = subprocess.run(
        # -I keeps the caller's folder and PYTHONPATH from standing in for pip or for a package.
        [python, "-I", *arguments],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        close_fds=False,  # Hands down the cache's lock.
        check=False,
    )
    return finished.returncode == 0


def _make_venv(folder: Path, *options: str) -> Path:
    if not _python(sys.executable, "-m", "venv", "--clear", *options, folder):
        raise SetupError(
            f"{sys.executable} cannot make a virtual environment with pip. Install pip and venv "
            "(Debian and Ubuntu: apt install python3-pip python3-venv)."
        )
    return folder / "bin/python"


def _python_with_pip() -> Path:
    python = Path(sys.executable)
    if not find_spec("pip"):
        python = cache.scratch() / "pip/bin/python"
        if not python.exists():
            _make_venv(cache.scratch() / "pip")
    return python


def wheel(project: Path, folder: Path) -> bool:
    """Builds a project's wheel in `folder`, and tells whether that worked."""
    arguments = ["wheel", *OPTIONS, "--quiet", "--no-deps", "--wheel-dir", str(folder)]
    return _python(_python_with_pip(), "-m", "pip", *arguments, project)


def download(requirement: str, folder: Path, index: str | None = None) -> bool:
    """Saves the one wheel for `requirement` in `folder`, and tells whether that worked."""
    # The C++ libraries are the same for every Python, so one fixed tag serves them all.
    tag = ["--python-version=3.11", "--implementation=cp", "--abi=cp311", "--only-binary=:all:"]
    source = ["--index-url", index] if index else []
    arguments = ["download", *OPTIONS, "--no-deps", *tag, *source, "--dest", str(folder)]
    return _python(_python_with_pip(), "-m", "pip", *arguments, requirement)


def install(requirements: Path, venv: Path) -> bool:
    """Makes a new `venv` that holds `requirements`, and tells whether that worked."""
    arguments = ["install", *OPTIONS, "--quiet", "--no-user", "--requirement", str(requirements)]
    pip = find_spec("pip")
    if pip is None or pip.origin is None:
        return _python(_make_venv(venv), "-m", "pip", *arguments)
    # Debian packages ensurepip apart, and Ubuntu 22.04's pip has no --python. Any pip fills a bare
    # venv when the venv's Python runs it, but it then sees the packages beside itself as well.
    python = _make_venv(venv, "--without-pip")
    only_the_venv = ["--ignore-installed", "--no-warn-conflicts"]
    return _python(python, Path(pip.origin).parent, *arguments, *only_the_venv)
