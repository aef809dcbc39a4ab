import pytest

from supervisor.memory.store import Memory
from supervisor.places import Places


@pytest.fixture
def entries(shop):
    """Reads all that the shop's memory holds."""

    def read():
        with Memory(Places(shop.root)) as memory:
            return [memory.entry(pattern) for pattern in memory.search()]

    return read
