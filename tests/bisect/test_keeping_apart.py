"""The real tree is never written, and a search leaves nothing behind, whichever isolation the machine has."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from supervisor.bisect import isolation as isolating
from supervisor.bisect import leftovers
from supervisor.bisect.isolation import Confinement
from supervisor.bisect.scratch import Scratch
from supervisor.places import Places
from supervisor.tree.hunks import Content
from tests.bisect.work import UNITTEST, fingerprint, machine_with_only, machine_without, places, processes_of, suite
from tests.support.cli import COMMAND, supervisor, until
from tests.support.git import git, write

MESSY = """
import contextlib, sqlite3
assert open(".env").read() == "KEY=1\\n"
with sqlite3.connect("data/shop.db") as db:
    db.execute("create table if not exists runs (at)")
    db.execute("insert into runs values (1)")
open("notes.txt", "a").write("ran\\n")
subprocess.run(["git", "tag", "-f", "tested"], check=True, capture_output=True)
subprocess.run(["git", "show", "HEAD:sums.py"], check=True, capture_output=True)
with contextlib.suppress(OSError):  # a path that no rewriting finds
    open(bytes.fromhex(open("data/root").read()) + b"/data/by-its-real-path", "a").write("ran")
with contextlib.suppress(OSError):
    open("shared/log", "a").write("ran")
"""
DAEMON = """
if "SUPERVISOR_BISECT" in os.environ:
    subprocess.Popen(["sleep", "600"], start_new_session=True)
    open({started!r}, "a").write(".")
    time.sleep({seconds})
"""


def messy(work, outside):
    write(work.root, {".env": "KEY=1\n", "data/root": bytes(work.root).hex()})
    outside.mkdir()
    (work.root / "shared").symlink_to(outside)
    return work.begin().goes_wrong()


@pytest.mark.parametrize("kind", ["namespace", "namespace-without-overlays", "fence"])
def test_tests_that_write_files_databases_and_tags_reach_only_the_copy(new_work, tmp_path, kind):
    machine = machine_with_only(kind)
    work = new_work({"test_sums.py": suite(MESSY)})
    work.command = f"cd {work.root} && {UNITTEST} discover -s {work.root}"
    messy(work, tmp_path / "shared").stop()
    before = fingerprint(work.root, tmp_path / "shared")
    found = work.bisect(**machine)
    assert (found["result"], places(found)) == ("found", [("sums.py", 14)])
    assert fingerprint(work.root, tmp_path / "shared") == before


def test_in_a_linked_worktree_the_shared_repository_is_not_written(new_work, tmp_path, machine):
    main_tag = "subprocess.run(['git', '-C', %r, 'tag', '-f', str(time.time())], capture_output=True)\n"
    work = new_work({"test_sums.py": suite(MESSY + main_tag % str(tmp_path / "shop"))})
    main, work.root = work.root, work.root.with_name("linked, too")
    git(main, "worktree", "add", "-b", "linked", str(work.root))
    work.agent = work.new_agent()
    messy(work, tmp_path / "shared").stop()
    before = fingerprint(work.root, main)
    found = work.bisect(**machine)
    assert (found["result"], places(found)) == ("found", [("sums.py", 14)])
    assert fingerprint(work.root, main) == before


def test_an_editable_install_outside_the_tree_runs_the_copy(new_work, tmp_path, machine, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv := tmp_path / "venv"], check=True)
    work = new_work({"src/__keep__": ""}, f"{venv}/bin/python -m unittest")
    (next(venv.glob("lib/*/site-packages")) / "sums.pth").write_text(f"{work.root}/src\n")
    (work.root / "sums.py").rename(work.root / "src/sums.py")
    monkeypatch.setenv("VIRTUAL_ENV", str(venv))
    work.begin().edit("return 4", "return 5", "src/sums.py")
    work.check()
    assert places(work.bisect(**machine)) == [("src/sums.py", 14)]


def test_with_neither_namespace_nor_fence_it_refuses(new_work):
    work = new_work().begin().goes_wrong()
    work.stop()
    done = supervisor(work.root, "bisect", "--yes", status=1, **machine_without("namespace", "fence"))
    assert "nothing was run: this machine cannot keep a check away from your files" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it looks into /proc")
@pytest.mark.parametrize(
    ("kind", "ending"),
    [
        ("fence", "by itself"),
        ("fence", "command killed"),
        ("fence", "search killed"),
        ("namespace", "ctrl-c"),
        ("namespace", "search killed"),
    ],
)
def test_no_process_or_folder_is_left(new_work, tmp_path, scratch, kind, ending):
    machine = machine_with_only(kind)
    (started := tmp_path / "started").touch()
    code = DAEMON.format(started=str(started), seconds=0 if ending == "by itself" else 600)
    work = new_work({"test_sums.py": suite(code)}).begin()
    work.edit("return 4", "return 5")
    work.check()
    work.stop()
    with subprocess.Popen(
        [*COMMAND, "bisect", "--yes"], cwd=work.root, stdout=subprocess.DEVNULL, **machine
    ) as command:
        until(lambda: started.stat().st_size)
        if ending != "by itself":
            assert processes_of(scratch)
            assert next(scratch.glob("supervisor-bisect-*")).stat().st_mode & 0o077 == 0
        if ending == "search killed":
            os.kill(child_of(command.pid), signal.SIGKILL)
        elif ending != "by itself":
            command.send_signal(signal.SIGINT if ending == "ctrl-c" else signal.SIGKILL)
    assert command.returncode == {"by itself": 0, "ctrl-c": 130, "command killed": -9, "search killed": 1}[ending]
    until(lambda: not list(scratch.glob("supervisor-bisect-*")))
    assert not processes_of(scratch)


def child_of(pid):
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(path.read_text().rpartition(")")[2].split()[1]) == pid:
                return int(path.parent.name)
    raise AssertionError("it has no child")


def test_the_next_search_removes_a_folder_that_a_power_cut_left(scratch):
    left, in_use, new = (leftovers.new_folder_name([]) for _ in range(3))
    write(Path(left), {"copy/.env": "KEY=1\n"})
    leftovers.claim(in_use)
    for folder in left, in_use:
        os.utime(folder, (0, 0))
    leftovers.claim(new)
    assert sorted(map(str, scratch.iterdir())) == sorted([in_use, new])
    for folder in in_use, new:
        leftovers.remove(folder)


def test_on_macos_the_check_starts_under_a_profile_that_denies_the_tree(tmp_path, monkeypatch):
    """A stand-in for sandbox-exec shows what it is given. It enforces nothing."""
    write(tmp_path, {"bin/sandbox-exec": '#!/bin/sh\n[ "$1" = -f ] && cat "$2"\nshift 2\nexec "$@"\n'})
    (tmp_path / "bin/sandbox-exec").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    monkeypatch.setattr(isolating, "_is_mac", lambda: True)
    assert isolating.find_isolation() == "fence"
    plan = Confinement('/Users/a/my "shop"', "/copy", [("/Users/a/main/.git",) * 2], ["/Users/a/main/.git/objects"])
    isolating.write_plan(plan, plan_file := str(tmp_path / "plan"))
    words = isolating.confined("fence", plan_file, str(tmp_path / "bin"), ["ls"])
    said = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    assert '(deny file-write* (subpath "/Users/a/my \\"shop\\"") (subpath "/Users/a/main/.git"))' in said
    assert said.endswith("sandbox-exec\n")


def test_the_copy_takes_any_earlier_shape_and_never_writes_through_a_link(shop, tmp_path, isolation):
    write(shop.root, {"lib": "a file\n", "new/module.py": "x = 1\n"})
    (shop.root / "out").symlink_to(outside := tmp_path / "outside")
    outside.mkdir()
    snapshot = shop.start().engine.checkpointer.refresh().id
    (folder := tmp_path / "own").mkdir()
    scratch = Scratch(Places(shop.root), str(folder), isolation, lambda: None)
    scratch.fill(snapshot, ())
    copy, text = folder / "copy/shop", Content(0o100644, b"earlier\n")
    scratch.show({"lib": None, "lib/a.py": text, "out": None, "out/b.py": text, "new/module.py": None})
    assert (copy / "lib/a.py").read_text() == (copy / "out/b.py").read_text() == "earlier\n"
    assert not (copy / "new").exists()
    shutil.rmtree(copy / "shop")  # as a check might
    (copy / "shop").symlink_to(outside)
    scratch.show({})
    scratch.show({"lib/a.py": None})
    assert [(copy / name).read_text() for name in ("lib", "shop/cart.py")] == ["a file\n", shop.read("shop/cart.py")]
    assert not list(outside.iterdir())


@pytest.mark.skipif(not shutil.which("ps"), reason="it needs ps")
def test_without_proc_as_on_macos_strays_are_found_through_ps(tmp_path, monkeypatch):
    monkeypatch.setattr(leftovers, "ON_LINUX", False)
    with subprocess.Popen(["sleep", "60"], env={**os.environ, leftovers.MARK: str(tmp_path)}) as stray:
        leftovers.end_marked(str(tmp_path))
    assert stray.returncode == -signal.SIGKILL
