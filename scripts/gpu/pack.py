"""A folder that runs the check where there is PyTorch, and no Rust or network."""

from __future__ import annotations

import gzip
import shutil
import subprocess
from pathlib import Path

from measure.program import REPOSITORY, MeasureError
from setup import packaging

PROGRAMS = REPOSITORY / "scripts/bin"
"""Where the programs are, if this is a packed folder. They are compressed: each holds the nets."""

MOST_MEGABYTES = 45
FILES = [
    "LICENSE",
    "docs/gpu.md",
    "positions/hex-5.jsonl",
    "positions/hex-11.jsonl",
    "scripts/gpu-check",
    "scripts/gpu/*.py",
    "scripts/measure/*.py",
    "scripts/setup/*.py",
]
START = '#!/bin/sh\nexec "$(dirname "$0")/scripts/gpu-check" "$@"\n'


def make(built: Path, folder: Path) -> float:
    """Fills `folder`, which is new, empty or an earlier pack, and returns its megabytes."""
    programs = folder / PROGRAMS.relative_to(REPOSITORY)
    if folder.exists() and any(folder.iterdir()) and not programs.exists():
        raise MeasureError(f"{folder} holds other files: name a new or an empty folder")
    programs.mkdir(parents=True, exist_ok=True)
    copies = []
    for source in (path for pattern in FILES for path in REPOSITORY.glob(pattern)):
        copy = folder / source.relative_to(REPOSITORY)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, copy)
        copies.append(copy)
    for name in packaging.PROGRAMS:
        stripped, compressed = programs / name, programs / f"{name}.gz"
        if subprocess.call(["strip", built / name, "-o", stripped]) != 0:
            raise MeasureError("strip could not make the programs smaller")
        compressed.write_bytes(gzip.compress(stripped.read_bytes(), compresslevel=6))
        stripped.unlink()
        copies.append(compressed)
    (folder / "gpu-check").write_text(START)
    (folder / "gpu-check").chmod(0o755)
    megabytes = sum(copy.stat().st_size for copy in copies) / 1e6
    if megabytes >= MOST_MEGABYTES:
        raise MeasureError(f"{folder} takes {megabytes:.0f} MB, and its limit is {MOST_MEGABYTES}")
    return megabytes


def unpack(folder: Path) -> Path:
    """Makes `folder`, with the programs of the packed folder that this is."""
    folder.mkdir()
    for name in packaging.PROGRAMS:
        (folder / name).write_bytes(gzip.decompress((PROGRAMS / f"{name}.gz").read_bytes()))
        (folder / name).chmod(0o755)
    return folder
