"""Runs examples/play_onnx.py for onnx.rs, and prints its words and the net's answers as JSON."""

import contextlib
import io
import json
import runpy
import sys
from pathlib import Path

from onnxruntime import InferenceSession

answers = []
plain_run = InferenceSession.run


def recorded_run(*arguments):
    policy, value = plain_run(*arguments)
    answers.append({"policy": policy.tolist(), "value": value.tolist()})
    return policy, value


InferenceSession.run = recorded_run
with contextlib.redirect_stdout(io.StringIO()) as printed:
    runpy.run_path(Path(__file__).parents[2] / "examples/play_onnx.py", run_name="__main__")
json.dump([printed.getvalue().split(), answers], sys.stdout)
