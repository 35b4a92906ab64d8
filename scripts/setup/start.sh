#!/bin/sh
# Starts the command named by the first argument in the Python package beside this file.
if ! command -v python3 >/dev/null; then
    echo "hexzero: error: python3 is not on PATH. Install Python 3.8 or later." >&2
    exit 1
fi
# -I keeps the caller's folder, which may hold a setup.py, off the module path.
exec python3 -I -c '
import sys
if sys.version_info < (3, 8):
    sys.exit("hexzero: error: python3 is too old. Install Python 3.8 or later.")
sys.path.insert(0, sys.argv[1])
from setup.commands import main
main(sys.argv[2], sys.argv[3:])
' "$(dirname "$0")/.." "$@"
