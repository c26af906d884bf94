"""Where the wheel has the command-line program."""

from pathlib import Path

from ingot import _core

PROGRAM = Path(_core.__file__).with_name("bin") / "ingot"
