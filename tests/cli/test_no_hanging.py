"""A supervisor that is frozen or out of reach, and a `.git` that cannot be written."""

import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from supervisor.config import Config
from supervisor.places import Places
from supervisor.service.connect import look
from supervisor.verify import checklist
from tests.support.agent import GOOD
from tests.support.cli import Headless, as_json, supervisor
from tests.support.git import git, write
from tests.tree.conftest import permissions_bind  # noqa: F401
from tests.tree.project import on_disk

NO_SHARED_MEMORY = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/types.h>
void *mmap64(void *at, size_t size, int protection, int flags, int file, off64_t offset) {
    if (flags & MAP_SHARED && protection & PROT_WRITE && file >= 0) return errno = ENODEV, MAP_FAILED;
    void *(*real)(void *, size_t, int, int, int, off64_t) = dlsym(RTLD_NEXT, "mmap64");
    return real(at, size, protection, flags, file, offset);
}
"""


def test_every_command_ends_beside_a_frozen_supervisor_and_none_is_carried_out_later(shop):
    with Headless(shop.root) as engine, ThreadPoolExecutor() as pool:
        shop.agent.prompt().passes()
        engine.wait_for("check")
        engine.process.send_signal(signal.SIGSTOP)
        shop.agent.attempt()
        words = [("run", "--", "echo", "ran"), ("status", "--line"), ("checkpoint", "late"), ("verify", "--staged")]
        ran, status, saved, verified = pool.map(lambda w: supervisor(shop.root, *w, status=None, timeout=60), words)
        engine.process.send_signal(signal.SIGCONT)
        assert (ran.returncode, ran.stdout, "not counted" in ran.stderr) == (0, "ran\n", True)
        assert "1/3" in status.stdout
        assert (saved.returncode, f"process {engine.process.pid}" in saved.stderr) == (1, True)
        assert "✗ tests" in verified.stdout or "? tests" in verified.stdout
        assert not any(checkpoint["names"] for checkpoint in as_json(shop.root, "checkpoints"))


def test_status_is_read_from_the_journal_when_the_socket_is_out_of_reach(shop):
    with Headless(shop.root) as engine:
        shop.agent.prompt().attempt()
        engine.wait_for("check")
        os.unlink(Path(Places(shop.root).address).read_text())
        status = as_json(shop.root, "status")
        assert (status["attempt"], status["running"]) == (1, True)
        assert "cannot be reached" in status["warnings"][0]


@pytest.mark.parametrize("supervised_before", [True, False])
def test_status_and_the_checklist_need_no_right_to_write(shop, supervised_before, permissions_bind):  # noqa: F811
    if supervised_before:
        shop.start()
    shop.agent.prompt().passes()
    shop.stop()
    git(shop.root, "add", "-A")
    subprocess.run(["chmod", "-R", "a-w", shop.root / ".git"], check=True)
    before, places = on_disk(shop.root / ".git"), Places(shop.root)
    try:
        tests = look(places, lambda client: client.tests_item())
        for staged in (True, False):
            items = {item.id: item.status for item in checklist(places, Config(), tests, staged=staged)}
            assert (items[tests.id], items["regressions"]) == ("pass", "pass")
        if supervised_before:
            write(shop.root, {"shop/cart.py": GOOD + "# by hand\n"})
            assert "stale" in look(places, lambda client: client.tests_item()).detail
        shop.agent.attempt()
        assert look(places, lambda client: client.status())["attempt"] == 1
        assert on_disk(shop.root / ".git") == before
    finally:
        subprocess.run(["chmod", "-R", "u+w", shop.root / ".git"], check=True)


@pytest.mark.skipif(not shutil.which("cc") or os.uname().sysname != "Linux", reason="it preloads a C library")
@pytest.mark.parametrize("supervised_before", [True, False])
def test_the_database_works_on_a_folder_that_cannot_map_shared_memory(shop, tmp_path, supervised_before):
    library = tmp_path / "library.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=NO_SHARED_MEMORY.encode(), check=True)
    if supervised_before:
        supervisor(shop.root, "checkpoint", "before")
    env = {**os.environ, "LD_PRELOAD": str(library)}
    supervisor(shop.root, "checkpoint", "good", env=env)
    write(shop.root, {"shop/cart.py": "junk"})
    supervisor(shop.root, "rollback", "before" if supervised_before else "good", "--yes", env=env)
    assert shop.read("shop/cart.py") == GOOD
    assert Path(Places(shop.root).database).read_bytes()[18] == 1, "the header says that it has no write-ahead log"


@pytest.mark.parametrize(
    "theirs",
    [
        {".kiro/refactor/.gitignore": "*.tmp\n"},
        {".kiro/refactor/.gitignore": ""},
        {".kiro/refactor/.gitignore": "*.tmp", ".gitignore": "!*.log\n!*/\n"},
    ],
)
def test_our_files_stay_out_of_git_whatever_gitignore_is_there(shop, theirs):
    write(shop.root, theirs)
    git(shop.root, "add", "-A")
    git(shop.root, "commit", "-qm", "ours")
    shop.start().agent.prompt().attempt().attempt()
    shop.roll_back()
    assert shop.decisions
    changed = git(shop.root, "status", "--porcelain", "-uall").split()
    assert changed == (["M", ".kiro/refactor/.gitignore"] if ".gitignore" in theirs else [])
