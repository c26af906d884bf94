"""The folder of a warehouse's Delta tables, and the scratch files that pass between the program and Spark."""

import os
import shutil
import threading
from contextlib import suppress
from pathlib import Path

from ingot_worker import buckets, require


class SharedFolder:
    """A folder that this process and every executor have at the same path. Names are relative to it."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.locks: dict[str, threading.Lock] = {}

    def lock(self, name: str) -> threading.Lock:
        """Keeps the next user of a table waiting while a cancelled write of it comes to its end."""
        return self.locks.setdefault(name, threading.Lock())

    def url(self, name: str) -> str:
        """What Spark calls it."""
        return f"{self.root}/{name}"

    def read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return Path(self.root, name).read_bytes()
        return None

    def folders(self, name: str = "") -> list[str]:
        return [entry.name for entry in Path(self.root, name).glob("*") if entry.is_dir()]

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(Path(self.root, name))

    def copy_out(self, name: str, target: str) -> None:
        shutil.copytree(Path(self.root, name), target)

    def share(self, scratch: str) -> str:
        """Makes the files of one of the program's scratch folders readable by Spark, and returns their URL."""
        return scratch

    def fetch(self, scratch: str) -> None:
        """Makes what Spark has written for a scratch folder readable by the program."""

    def clear_scratch(self) -> None:
        """Removes the copies of scratch folders that the program has removed."""


class BucketFolder(SharedFolder):
    """A prefix in a bucket, which also has a copy of each scratch folder that Spark uses."""

    def __init__(self, root: str) -> None:
        require("pyarrow", "pyarrow", "a bucket")
        super().__init__("s3a://" + root.partition("://")[2])
        self.files, self.prefix = buckets.file_system(root)
        self.shared: dict[str, str] = {}
        self.programs: dict[str, str] = {}
        self.remove("scratch")

    def read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError), self.files.open_input_stream(f"{self.prefix}/{name}") as file:
            return bytes(file.read())
        return None

    def folders(self, name: str = "") -> list[str]:
        from pyarrow import fs

        entries = self.files.get_file_info(fs.FileSelector(f"{self.prefix}/{name}", allow_not_found=True))
        return [entry.base_name for entry in entries if entry.type == fs.FileType.Directory]

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self.files.delete_dir(f"{self.prefix}/{name}")

    def copy_in(self, source: str, name: str) -> None:
        from pyarrow import fs

        fs.copy_files(source, f"{self.prefix}/{name}", fs.LocalFileSystem(), self.files)

    def copy_out(self, name: str, target: str) -> None:
        from pyarrow import fs

        for entry in self.files.get_file_info(fs.FileSelector(f"{self.prefix}/{name}", recursive=True)):
            if entry.is_file:
                path = Path(target, entry.path.removeprefix(f"{self.prefix}/{name}/"))
                path.parent.mkdir(parents=True, exist_ok=True)
                fs.copy_files(entry.path, str(path), self.files, fs.LocalFileSystem())

    def share(self, scratch: str) -> str:
        if scratch not in self.shared:
            self.shared[scratch] = "scratch/" + os.path.basename(scratch)
            for file in Path(scratch).iterdir():
                self.copy_in(str(file), f"{self.shared[scratch]}/{file.name}")
        return self.url(self.shared[scratch])

    def fetch(self, scratch: str) -> None:
        self.copy_out(self.shared[scratch], scratch)

    def clear_scratch(self) -> None:
        for scratch in list(self.shared):
            if not os.path.exists(scratch) and (name := self.shared.pop(scratch, None)):
                self.remove(name)


opened: dict[str, SharedFolder] = {}
opening = threading.Lock()


def open_folder(root: str) -> SharedFolder:
    """All of a warehouse's connections get the same one."""
    with opening:
        if root not in opened:
            opened[root] = BucketFolder(root) if buckets.is_url(root) else SharedFolder(root)
        return opened[root]
