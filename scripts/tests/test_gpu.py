"""What can be checked of GPUs without the CUDA build. `gpu-check --stand-in` checks the rest."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from conftest import wait_until
from setup_machine import SCRIPTS, Machine, make_python, version_header, write, write_program

from gpu import load
from measure.program import BUILT

LIBTORCH = (SCRIPTS.parent / (os.environ.get("LIBTORCH") or ".libtorch")).resolve()


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packed") / "the check"
    subprocess.run([SCRIPTS / "gpu-check", "--pack", folder, "--programs", BUILT], check=True)
    return folder


def bare(home, python=sys.executable, **variables):
    """The environment of a machine with Python, and no Rust or cache."""
    write_program(home / "bin/python3", f'exec "{python}" "$@"')
    for name in ("dirname", "readlink"):
        (home / "bin" / name).symlink_to(shutil.which(name))
    return {"HOME": str(home), "PATH": str(home / "bin"), **variables}


def check(packed, home, environment, *arguments):
    command = [packed / "gpu-check", "--device", "cpu", "--folder", "out", *arguments]
    return subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)


def figures(home):
    return [json.loads(line) for line in (home / "out/figures.jsonl").read_text().splitlines()]


def test_the_packed_check_passes_on_the_cpu_in_an_empty_home(packed, tmp_path):
    assert sum(path.stat().st_size for path in packed.rglob("*")) < 45e6
    finished = check(packed, tmp_path, bare(tmp_path, LIBTORCH=str(LIBTORCH)))
    assert finished.stdout.endswith("All checks passed.\n"), finished.stdout + finished.stderr
    assert sum("largest error" in row["name"] for row in figures(tmp_path)) == 5
    assert (tmp_path / "out/trained.safetensors").exists()


def test_minutes_set_the_length_of_the_train_stage(packed, tmp_path):
    write_program(tmp_path / "programs/hexzero", f'echo "$*" >"{tmp_path}/asked"; exit 1')
    environment = bare(tmp_path, LIBTORCH=str(LIBTORCH))
    arguments = ["--programs", "programs", "--only", "train", "--minutes", "1.5"]
    check(packed, tmp_path, environment, *arguments)
    assert "train hex:5 --minutes 1.5 --run" in (tmp_path / "asked").read_text()


def test_a_stage_that_crashes_loses_nothing_else(packed, tmp_path):
    # This kills the stage that starts it.
    body = f'case "$*" in *accuracy*) kill -9 $PPID;; esac; exec "{BUILT}/hexzero" "$@"'
    write_program(tmp_path / "programs/hexzero", body)
    environment = bare(tmp_path, LIBTORCH=str(LIBTORCH))
    arguments = ["--programs", "programs", "--only", "answers", "steps"]
    assert check(packed, tmp_path, environment, *arguments).returncode == 1
    first, second = figures(tmp_path)[:2]
    assert (first["name"], first["shown"]) == ("the stage answers", "FAILED")
    assert second["bench"]["trained_rows"] > 0


def test_a_stage_fails_if_a_speed_up_is_lost(packed, tmp_path):
    warning = "warning: hex:5 is trained without a CUDA graph: spoiled"
    body = f'echo "{warning}" >&2; exec "{BUILT}/hexzero" "$@"'
    write_program(tmp_path / "programs/hexzero", body)
    environment = bare(tmp_path, LIBTORCH=str(LIBTORCH))
    finished = check(packed, tmp_path, environment, "--programs", "programs", "--only", "steps")
    assert finished.returncode == 1
    assert [row["shown"] for row in figures(tmp_path)[1:]] == [warning, "FAILED"]


def test_the_load_is_that_of_the_busiest_card(tmp_path, monkeypatch):
    lines = "0, 3\n1, 90\n0, [N/A]\n1, 80"
    write_program(tmp_path / "nvidia-smi", f'echo "{lines}"; : >"{tmp_path}/asked"')
    monkeypatch.setenv("PATH", str(tmp_path))
    with load.samples("cuda") as samples:
        wait_until((tmp_path / "asked").exists)
    assert samples == [0.9, 0.8]


def test_a_pack_leaves_other_files_alone(tmp_path):
    write(tmp_path / "LICENSE", "mine")
    command = [SCRIPTS / "gpu-check", "--pack", tmp_path, "--programs", BUILT]
    assert "holds other files" in subprocess.run(command, capture_output=True, text=True).stderr
    assert (tmp_path / "LICENSE").read_text() == "mine"


@pytest.mark.parametrize(("minor", "is_adopted"), [(9, False), (11, True)])
def test_only_pytorch_2_11_is_taken_for_libtorch(packed, tmp_path, minor, is_adopted):
    python = make_python(tmp_path / "python")
    torch = next((tmp_path / "python").glob("lib/*/site-packages")) / "torch"
    for name in ("__init__.py", "lib/libtorch_cpu.so"):
        write(torch / name)
    write(torch / "include/torch/csrc/api/include/torch/version.h", version_header(minor))
    write_program(tmp_path / "programs/hexzero", 'echo "LIBTORCH=$LIBTORCH" >&2; exit 1')
    arguments = ["--programs", "programs", "--only", "steps"]
    finished = check(packed, tmp_path, bare(tmp_path, python), *arguments)
    assert finished.stderr == f"LIBTORCH={torch if is_adopted else ''}\n"
    assert ("is not version 2.11" in finished.stdout) != is_adopted


@pytest.fixture
def login_node(tmp_path):
    """Runs a hexzero whose cache has the CPU's libtorch, and whose other half only says hello."""
    machine = Machine(tmp_path, make_python(tmp_path / "python"))
    shutil.copy(BUILT / "hexzero", machine.bin)
    write_program(machine.bin / "hexzero-torch", "echo started")

    def hexzero(*arguments, **variables):
        environment = machine.environment | variables
        command = [machine.bin / "hexzero", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    assert hexzero("setup").returncode == 0
    assert machine.build() == "cpu"
    return machine, hexzero


def test_train_fetches_the_build_for_a_gpu_that_the_set_up_did_not_see(login_node):
    machine, hexzero = login_node
    machine.driver("580.65.06, 9.0")
    assert hexzero("train", "hex:5", "--device", "cpu").stdout == "started\n"
    assert hexzero("train", "hex:5", HEXZERO_TORCH="cpu").stdout == "started\n"
    assert machine.build() == "cpu"
    assert hexzero("train", "hex:5").stdout == "started\n"
    assert machine.build() == "cu130"


@pytest.mark.parametrize("gpu", ["550.54.15, 8.9", "470.82.01, 3.5"])
def test_train_stops_and_names_the_cure_if_that_build_cannot_be_had(login_node, gpu):
    machine, hexzero = login_node
    machine.driver(gpu)
    finished = hexzero("train", "hex:5")
    assert (finished.returncode, finished.stdout) == (1, "")
    assert "--device cpu" in finished.stderr.splitlines()[-1]
    assert hexzero("bench").stdout == "started\n"
