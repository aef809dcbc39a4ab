import ctypes
import os
import sys

import pytest

from tests.support.git import make_repo
from tests.tree.project import Project

FILES = {"app.py": "print(1)\n", "lib/util.py": "x = 1\n", ".gitignore": ".env\nbuild/\n*.log\n"}


@pytest.fixture
def project(tmp_path):
    return Project(make_repo(tmp_path / "shop", FILES))


@pytest.fixture
def permissions_bind():
    """Makes root, too, obey file permissions, by giving up the two capabilities that override them."""
    if os.geteuid() != 0:
        yield
        return
    if sys.platform != "linux":
        pytest.skip("root reads every file")
    libc = ctypes.CDLL(None)
    header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, sets) == 0
    effective = sets[0]
    sets[0] &= ~0b110  # CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH
    assert libc.capset(header, sets) == 0
    yield
    sets[0] = effective
    assert libc.capset(header, sets) == 0
