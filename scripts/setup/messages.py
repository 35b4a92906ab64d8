"""What the set-up tells the user. Standard output belongs to the program."""

import sys


class SetupError(Exception):
    """A failure whose message names the cause and the cure."""


def say(message: str) -> None:
    print(f"hexzero: {message}", file=sys.stderr, flush=True)


def size(megabytes: float) -> str:
    return f"{megabytes:.0f} MB" if megabytes < 1000 else f"{megabytes / 1000:.1f} GB"
