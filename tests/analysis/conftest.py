import pytest

from supervisor.analysis.inspection import inspect


@pytest.fixture
def found():
    """Runs rules over `{path: (before, after)}`, given as text."""

    def run(rules, files):
        encoded = {path: tuple(s.encode() if isinstance(s, str) else s for s in sides) for path, sides in files.items()}
        return inspect(encoded, rules.split())

    return run
