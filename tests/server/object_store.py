"""A real S3 server with an Iceberg REST catalog, on loopback."""

import json
import subprocess
import tempfile
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest
from serving import ROOT, eventually, free_port

WEED = ROOT / "build" / "seaweedfs" / "bin" / "weed"
KEY, SECRET = "test-key", "test-secret"


class ObjectStore:
    """It has the bucket `lake`, and the table bucket `tables` for the catalog."""

    def __init__(self, folder):
        identity = {"name": "test", "actions": ["Admin"], "credentials": [{"accessKey": KEY, "secretKey": SECRET}]}
        Path(folder, "s3.json").write_text(json.dumps({"identities": [identity]}))
        ports = {
            f"{part}.port{kind}": free_port() for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
        }
        ports["s3.port.iceberg"] = free_port()
        flags = (
            "-s3 -ip=127.0.0.1 -ip.bind=127.0.0.1 -dir=. -s3.config=s3.json -master.telemetry=false -master.peers=none"
        )
        flags += " -master.volumeSizeLimitMB=256 -volume.max=100 -filer.localSocket=f.sock -s3.localSocket=s.sock"
        self.process = subprocess.Popen(
            [WEED, "server", *flags.split(), *(f"-{name}={port}" for name, port in ports.items())],
            cwd=folder,
            env={"HOME": folder},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.folder, self.master = folder, f"127.0.0.1:{ports['master.port']}.{ports['master.port.grpc']}"
        self.endpoint, self.catalog = (f"http://127.0.0.1:{ports[name]}" for name in ("s3.port", "s3.port.iceberg"))
        self.environment = {
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": f"{folder}/none",
            "AWS_SHARED_CREDENTIALS_FILE": f"{folder}/none",
            "PYICEBERG_CATALOG__REST__URI": self.catalog,
            "PYICEBERG_CATALOG__REST__WAREHOUSE": "s3://tables",
            "PYICEBERG_CATALOG__REST__PREFIX": "tables",
        }

    def is_up(self):
        try:
            urllib.request.urlopen(self.endpoint, timeout=1)
        except OSError as error:
            return isinstance(error, urllib.error.HTTPError)
        return True

    def shell(self, command):
        line = [WEED, "shell", f"-master={self.master}"]
        return subprocess.run(
            line, input=command, cwd=self.folder, env={"HOME": self.folder}, text=True, capture_output=True, timeout=60
        )

    def files(self):
        from pyarrow import fs

        return fs.S3FileSystem(
            access_key=KEY,
            secret_key=SECRET,
            region="us-east-1",
            endpoint_override=self.endpoint,
            allow_bucket_creation=True,
        )

    def names(self, prefix):
        from pyarrow import fs

        return [
            entry.path for entry in self.files().get_file_info(fs.FileSelector(prefix, True, True)) if entry.is_file
        ]


@contextmanager
def running_object_store():
    if not WEED.exists():
        pytest.skip("SeaweedFS is not installed.")
    with tempfile.TemporaryDirectory() as folder:
        store = ObjectStore(folder)
        try:
            eventually(store.is_up, 90)
            store.files().create_dir("lake")
            store.shell("s3tables.bucket -create -name tables -account 000000000000\n")
            yield store
        finally:
            store.process.kill()
            store.process.wait()
