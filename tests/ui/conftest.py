import pytest

from tests.support import person


@pytest.fixture(params=["in-process", "socket"])
def either_client(request, monkeypatch):
    """The pane must behave the same whether its engine is in its process or behind the socket."""
    monkeypatch.setattr(person, "OVER_THE_SOCKET", request.param == "socket")
