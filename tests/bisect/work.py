"""A project in which an agent does good work and makes one mistake. Its checks really run."""

import ctypes
import os
import platform
import shlex
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from supervisor.bisect.isolation import find_isolation, why_not
from supervisor.bisect.job import Job
from supervisor.bisect.leftovers import MARK
from supervisor.bisect.search import without_running
from tests.support.cli import as_json
from tests.support.shop import Shop

PYTHON = shlex.quote(sys.executable)
UNITTEST = f"{PYTHON} -S -m unittest"
PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {PYTHON} -m pytest -q"
NAMES = ["one", "two", "three", "four", "five", "six"]
SUMS = "".join(f"def {name}():\n    return {n}\n\n\n" for n, name in enumerate(NAMES, 1))


def suite(before=""):
    cases = "".join(
        f"    def test_{name}(self):\n        self.assertEqual(sums.{name}(), {n})\n\n"
        for n, name in enumerate(NAMES, 1)
    )
    return f"import os, subprocess, time, unittest\nimport sums\n{before}\n\nclass Sums(unittest.TestCase):\n{cases}"


FILES = {".gitignore": "__pycache__/\n.pytest_cache/\n/data/\n.env\n", "sums.py": SUMS, "test_sums.py": suite()}


class Work(Shop):
    def __init__(self, folder, home, files, command):
        super().__init__(folder, home, files)
        self.command = command

    def begin(self):
        self.start().agent.prompt("Tidy the sums")
        assert self.check() == 0, self.output
        return self

    def check(self, command=None):
        call = self.agent.start("Bash", command=command or self.command)
        done = subprocess.run(
            ["bash", "-c", command or self.command],
            cwd=self.root,
            env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        code, self.output = done.returncode, done.stdout
        self.agent.finish(call, f"Exit code {code}\n" * bool(code) + done.stdout, bool(code), stdout=done.stdout)
        return code

    def edit(self, old, new, name="sums.py"):
        assert old in self.read(name)
        self.agent.writes(name, self.read(name).replace(old, new))

    def goes_wrong(self):
        """The third of four edits breaks test_four, on line 14."""
        self.edit("return 1\n", "return 0 + 1\n")
        self.edit("return 2\n", "return 1 + 1\n")
        self.agent.says("Four is two and three.")
        self.edit("return 4\n", "return 2 + 3\n")
        self.edit("return 6\n", "return 3 + 3\n")
        assert self.check() != 0
        return self

    def search(self):
        """As the pane does it, which is quicker than starting the command."""
        case = self.commands.bisect_case()
        return without_running(case) or Job(case, find_isolation()).wait(lambda _: None)

    def bisect(self, **options):
        """With no supervisor running."""
        self.stop()
        return as_json(self.root, "bisect", "--yes", **options)


def places(found):
    return [(hunk["path"], hunk["line"]) for hunk in found["hunks"]]


def fingerprint(*folders):
    """Every file and folder, git's and the ignored ones too, but for the supervisor's own store."""
    found = {}
    for path in (path for folder in folders for path in folder.rglob("*")):
        if "/.git/supervisor" not in str(path) and ".kiro" not in path.parts:
            info = path.lstat()
            found[path] = info.st_mode, info.st_size, info.st_mtime_ns, info.st_ctime_ns
    return found


def processes_of(scratch):
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        try:
            found += [int(path.parent.name)] * (f"{MARK}={scratch}".encode() in path.read_bytes())
        except OSError:
            continue
    return found


_CALLS = {
    "x86_64": {"namespace": 272, "fence": 444, "overlay": 165},
    "aarch64": {"namespace": 97, "fence": 444, "overlay": 40},
}


def machine_without(*kinds):
    """Options for a child process whose kernel refuses these, as a container's does."""
    if sys.platform != "linux" or platform.machine() not in _CALLS:
        pytest.skip("it takes Linux's seccomp to imitate another machine")
    load, equals, answer, refuse, allow = 0x20, 0x15, 0x06, 0x50001, 0x7FFF0000
    rules = []
    for kind in kinds:
        number = _CALLS[platform.machine()][kind]
        if kind == "overlay":  # the only mount with no flags
            rules += [(load, 0, 0, 0), (equals, 0, 3, number), (load, 0, 0, 40), (equals, 0, 1, 0)]
        else:
            rules += [(load, 0, 0, 0), (equals, 0, 1, number)]
        rules.append((answer, 0, 0, refuse))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *r) for r in [*rules, (answer, 0, 0, allow)]))
    prctl, long = ctypes.CDLL(None).prctl, ctypes.c_ulong

    def restrict():
        prctl(38, long(1), long(0), long(0), long(0))
        assert prctl(22, long(2), struct.pack("HP", len(rules) + 1, ctypes.addressof(code))) == 0

    return {"preexec_fn": restrict}


def machine_with_only(kind):
    if kind != "fence" and sys.platform != "linux":
        pytest.skip("only Linux has namespaces")
    if complaint := why_not(kind.partition("-")[0], os.devnull):
        pytest.skip(f"this machine has no {kind}: {complaint}")
    lacking = {"namespace": ["fence"], "namespace-without-overlays": ["fence", "overlay"], "fence": ["namespace"]}
    return machine_without(*lacking[kind]) if sys.platform == "linux" else {}
