"""Sends Ingot's own program to executors that do not have it."""

import re
import subprocess
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from ingot_worker.spark_folders import BucketFolder

#: The C runtime belongs to each machine's own loader.
C_RUNTIME = re.compile(r"lib(c|m|dl|rt|pthread|resolv)\.so")


def upload_program(folder: BucketFolder, program: str) -> str:
    """Packs the program with its libraries, and returns the archive's name in the folder."""
    listing = subprocess.run(["ldd", program], text=True, capture_output=True, check=True).stdout
    # Spark keeps the permissions only of a compressed archive's files.
    with tempfile.NamedTemporaryFile(suffix=".tgz") as packed:
        with tarfile.open(packed.name, "w:gz", compresslevel=1, dereference=True) as archive:
            archive.add(program, "ingot")
            for name, path in re.findall(r"(\S+) => (/.*) \(0x", listing):
                if not C_RUNTIME.match(name):
                    archive.add(path, f"lib/{name}")
        folder.remove("program")
        folder.copy_in(packed.name, name := f"program/{Path(packed.name).name}")
    return name


def ship_program(session: Any, folder: BucketFolder, program: str) -> list[str]:
    """Returns the words that start the program on one of the session's executors."""
    with folder.lock("program"):
        name = folder.programs[program] = folder.programs.get(program) or upload_program(folder, program)
    unpacked = Path(name).stem
    session.sql(f"ADD ARCHIVE '{folder.url(name)}#{unpacked}'").collect()
    return ["env", f"LD_LIBRARY_PATH={unpacked}/lib", f"{unpacked}/ingot"]
