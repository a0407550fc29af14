"""Settings and fixtures for the whole suite."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.plugin import is_missing_download

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def obtain():
    """Call something that downloads, and skip the test if that cannot be done."""

    def call(fetch, *args, **kwargs):
        try:
            return fetch(*args, **kwargs)
        except OSError as error:
            if not is_missing_download(error):
                raise
            pytest.skip(f"not available: {error}")

    return call


@pytest.fixture(scope="module")
def dask_client():
    """Two worker processes of one thread each, on this computer only."""
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="session")
def run_capped():
    """Run code in a new process, under caps on memory and time. Give its output."""

    def run(code, gigabytes=4, seconds=120, **environment):
        cap = ""
        if sys.platform == "linux":
            limits = (int(gigabytes * 2**30),) * 2
            cap = f"import resource; resource.setrlimit(resource.RLIMIT_AS, {limits})\n"
        # Each BLAS thread reserves address space of its own.
        threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        done = subprocess.run(
            [sys.executable, "-c", cap + textwrap.dedent(code)],
            capture_output=True,
            text=True,
            timeout=seconds,
            cwd=Path(__file__).parent.parent,
            env={**os.environ, **threads, **environment},
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
