"""Starting the peers' programs."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

from .program import MeasureError


def rate(python: Path | str, peer: str, *arguments: object) -> tuple[float, str]:
    """The best rate that a peer's program finds, and the arguments that ask for that way alone."""
    program = Path(__file__).with_name(f"{peer}_peer.py")
    finished = subprocess.run(
        [python, "-I", program, *map(str, arguments)], capture_output=True, text=True, check=False
    )
    if finished.returncode != 0:
        raise MeasureError(f"{program.name} failed: {finished.stderr}")
    result = json.loads(finished.stdout.splitlines()[-1])
    return result["rate"], result["way"]
