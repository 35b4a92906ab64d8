"""An installation and a release archive, used away from the checkout."""

import os
import subprocess
import tarfile
from pathlib import Path

from conftest import TINY

SCRIPTS = Path(__file__).resolve().parents[1]


def trains_and_plays(prefix, folder):
    environment = dict(os.environ, PATH=f"{prefix}/bin:/usr/bin:/bin", LD_LIBRARY_PATH="")
    script = f"""
        hexzero train hex:4 --steps 5 {TINY}
        echo genmove b | hexzero gtp --model runs/hex-4 --visits 2
        hexzero doctor
        source {prefix}/share/bash-completion/completions/hexzero && complete -p hexzero
    """
    output = subprocess.check_output(
        ["bash", "-ec", script], cwd=folder, env=environment, text=True
    )
    assert all(sign in output for sign in ("finished", "\n= ", "works on the CPU", "-F _hexzero"))


def test_an_installation_works_from_any_folder(tmp_path):
    subprocess.check_call([SCRIPTS / "install", "--prefix", tmp_path / "prefix"])
    trains_and_plays(tmp_path / "prefix", tmp_path)


def test_a_release_archive_works_where_it_is_unpacked(tmp_path):
    archive = subprocess.check_output(
        [SCRIPTS / "release", tmp_path, "--only=this"], text=True
    ).strip()
    with tarfile.open(archive) as packed:
        top = packed.getnames()[0]
    subprocess.check_call(["tar", "xzf", archive], cwd=tmp_path)
    trains_and_plays(tmp_path / top, tmp_path)
