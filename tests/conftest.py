"""Settings and fixtures for the whole suite."""

import os

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("MPLBACKEND", "agg")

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
            pytest.skip(f"not available: {error}")

    return call
