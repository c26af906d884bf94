"""What all the Python tests share.

The marker `shared_data(folder)` is for tests that read ../shared, which is not part of the repository.
"""

import os

import pytest


def pytest_configure(config):
    config.addinivalue_line("markers", "shared_data(folder): skips the test without the folder, or in CI fails it")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Runs before pytest's own skipping, since a test whose cases are listed from a missing folder has none."""
    for marker in item.iter_markers("shared_data"):
        (folder,) = marker.args
        if folder.exists():
            continue
        if "CI" in os.environ:
            pytest.fail(f"{folder} is missing, and CI needs it.", pytrace=False)
        pytest.skip(f"{folder} is missing.")


@pytest.fixture
def serve(tmp_path):
    """Starts servers on one warehouse, and stops those that are left."""
    from serving import Server

    started = []

    def start(*flags, **environment):
        started.append(Server(tmp_path, flags, environment))
        return started[-1]

    yield start
    assert {server.stop() for server in started if server.process.poll() is None} <= {0}
