import pytest

from supervisor.bisect.isolation import find_isolation
from supervisor.errors import Refused
from tests.bisect.work import FILES, UNITTEST, Work, machine_with_only


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where searches make their folders. Nothing may be left there."""
    (folder := tmp_path.resolve() / "t").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr("tempfile.tempdir", None)
    yield folder
    assert not list(folder.glob("supervisor-bisect-*"))


@pytest.fixture(scope="session")
def isolation():
    try:
        return find_isolation()
    except Refused as error:
        pytest.skip(error.cause)


@pytest.fixture
def new_work(tmp_path, home, scratch, isolation):
    made = []

    def make(files=(), command=UNITTEST, base=FILES):
        made.append(Work(tmp_path, home, base | dict(files), command))
        return made[-1]

    yield make
    for work in made:
        work.stop()


@pytest.fixture(params=["namespace", "fence"])
def machine(request):
    return machine_with_only(request.param)
