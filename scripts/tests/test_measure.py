"""The measuring scripts, in their short forms, with the built programs."""

import re
import subprocess
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[1]


def output(script, *arguments):
    finished = subprocess.run([SCRIPTS / script, *arguments], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def test_gpu_check_passes_on_the_cpu():
    report = output("gpu-check", "--device", "cpu")
    assert report.count("largest error") == 4
    assert report.endswith("All checks passed.\n")


def test_compare_prints_a_ratio_for_each_self_play_row():
    report = output("compare", "--only", "self-play", "--rounds", "1", "--seconds", "0.1")
    assert len(re.findall(r"^self-play.* \d+\.\d\dx ", report, re.MULTILINE)) == 4
