"""The programs that the tests and the linters use, beside those from PyPI."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

from . import cache
from .cargo import REPOSITORY
from .messages import SetupError, say


def from_debian(packages: dict[str, str], purpose: str) -> bool:
    """Whether some programs are on the PATH. As root, it installs those that are not."""
    missing = " ".join(names for program, names in packages.items() if not shutil.which(program))
    if missing and os.geteuid() == 0 and shutil.which("apt-get"):
        say(f"installing Debian's {missing} for {purpose}")
        _attempt("apt-get", "update", "-qq")
        _attempt("apt-get", "install", "-qq", "--no-install-recommends", *missing.split())
    return all(map(shutil.which, packages))


def ensure_for_tests() -> None:
    """Puts Chromium and SeaweedFS on the PATH where it can. Their tests are skipped otherwise."""
    from_debian({"chromium": "chromium"}, "the page's tests: about 150 MB to download")
    seaweed = cache.root() / "seaweedfs"
    os.environ["PATH"] += os.pathsep + str(seaweed / "bin")
    if not shutil.which("weed") and shutil.which("micromamba"):
        say(f"installing SeaweedFS in {seaweed} for the S3 tests: about 50 MB to download")
        with cache.locked():
            shutil.rmtree(seaweed, ignore_errors=True)
            _attempt("micromamba", "create", "-qy", "-p", seaweed, "-c", "conda-forge", "seaweedfs")
    for name, cure in (("chromium", "install it"), ("weed", "install micromamba or SeaweedFS")):
        if not shutil.which(name):
            say(f"warning: {name} is not on PATH, so its tests are skipped. To run them, {cure}.")


def ensure_for_page() -> Path:
    """The folder of ESLint and TypeScript, which check the page's scripts."""
    web = REPOSITORY / "apps/web"
    record = web / "node_modules/package.json"
    if not record.exists() or record.read_bytes() != (web / "package.json").read_bytes():
        if not shutil.which("npm"):
            raise SetupError("npm is not on PATH. Install Node.js 20 or later.")
        say("installing ESLint and TypeScript in apps/web/node_modules: about 10 MB to download")
        if not _attempt("npm", "install", "--prefix", web, "--no-package-lock", "--no-audit"):
            raise SetupError("npm could not install apps/web/package.json. Check the network.")
        shutil.copyfile(web / "package.json", record)
    return web / "node_modules/.bin"


def _attempt(*command: Path | str) -> bool:
    environment = dict(os.environ, DEBIAN_FRONTEND="noninteractive")
    return subprocess.call(command, stdout=subprocess.DEVNULL, env=environment) == 0
