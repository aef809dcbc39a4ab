import os
import signal

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A shell starts a background job with ctrl-c ignored, and every command under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

KEPT = ("PATH", "TMPDIR", "PYTEST_CURRENT_TEST", "PYTEST_XDIST_WORKER", "TEXTUAL_SNAPSHOT_TEMPDIR")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test, and all that it starts, gets a throwaway home and a clean environment."""
    folder = tmp_path_factory.mktemp("home").resolve()
    for name in list(os.environ):
        if name not in KEPT:
            monkeypatch.delenv(name)
    for name, value in {"HOME": folder, "LANG": "C.UTF-8", "TZ": "UTC", "GIT_CONFIG_NOSYSTEM": 1}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("SUPERVISOR_SYSTEM_ROOT", str(folder / "system"))  # for the agents' managed settings
    return folder


@pytest.fixture
def shop(tmp_path, home):
    """The engine is not started yet."""
    from tests.support.shop import Shop

    shop = Shop(tmp_path, home)
    yield shop
    shop.stop()
