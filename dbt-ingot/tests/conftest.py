"""Each class of tests runs on a file, and through a server."""

import os

import pytest
from serving import Server

pytest_plugins = ["dbt.tests.fixtures.project"]
os.environ |= {"DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DBT_VERSION_CHECK": "false", "DO_NOT_TRACK": "1"}


@pytest.fixture(scope="class", params=["file", "server"])
def place(request, tmp_path_factory):
    """The part of a profile that says where the warehouse is."""
    folder = tmp_path_factory.mktemp("warehouse")
    if request.param == "file":
        yield {"path": str(folder / "dbt.ingot")}
        return
    server = Server(folder)
    yield {"host": "127.0.0.1", "port": server.port}
    assert server.stop() == 0


@pytest.fixture(scope="class")
def project_root(place, tmpdir_factory):
    """A fresh copy for each place, as tests edit their projects."""
    return tmpdir_factory.mktemp("project")


@pytest.fixture(scope="class")
def logs_dir(tmp_path_factory):
    """dbt's own fixture would put them in the source tree."""
    folder = os.environ["DBT_LOG_PATH"] = str(tmp_path_factory.mktemp("logs"))
    yield folder
    del os.environ["DBT_LOG_PATH"]


@pytest.fixture(scope="class")
def dbt_profile_target(place):
    return {"type": "ingot", "threads": 4} | place
