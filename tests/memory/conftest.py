import pytest

from supervisor.places import Places
from supervisor.records.memory import Memory


@pytest.fixture
def entries(shop):
    """Reads all that the shop's memory holds."""

    def read():
        with Memory(Places(shop.root)) as memory:
            return [memory.entry(pattern) for pattern in memory.search()]

    return read
