import pytest

from tests.hooks.support import Hooked


@pytest.fixture
def hooked(request, tmp_path):
    """Claude Code's, unless the test is parametrized with `agent`."""
    agent = getattr(request.node, "callspec", None) and request.node.callspec.params.get("agent")
    project = Hooked(tmp_path, agent or "claude-code")
    yield project
    project.stop()
