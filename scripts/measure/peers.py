"""Starting the peers' programs."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path

from .program import MeasureError


def trials(python: Path | str, peer: str, *arguments: object) -> list[tuple[float, str]]:
    """Each rate that a peer's program finds, the best first, with the arguments of that way."""
    program = Path(__file__).with_name(f"{peer}_peer.py")
    folders = [str(program.parents[1]), os.environ.get("PYTHONPATH")]
    finished = subprocess.run(
        [python, program, *map(str, arguments)],
        env=dict(os.environ, PYTHONPATH=os.pathsep.join(filter(None, folders))),
        capture_output=True,
        text=True,
        check=False,
    )
    if finished.returncode != 0:
        raise MeasureError(f"{program.name} failed: {finished.stderr}")
    results = json.loads(finished.stdout.splitlines()[-1])
    return sorted(((rate, way) for way, rate in results.items()), reverse=True)
