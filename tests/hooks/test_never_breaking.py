"""Whatever is wrong on our side, an ordinary call goes through in silence."""

import contextvars
import os
import signal
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

from supervisor import hook
from supervisor.analysis.inspection import inspect
from supervisor.engine.commands import Commands
from supervisor.places import Places
from supervisor.progress import listener, progress
from supervisor.rules import gatekeeper
from supervisor.service.watchdog import Watchdog
from tests.hooks.support import AGENTS, PLUGINS, Running, attended, denial
from tests.support.cli import until
from tests.support.git import git, make_repo, write

DENIED = "supervisor decide manual"


@pytest.mark.parametrize("agent", [agent for agent in AGENTS if agent not in PLUGINS])
def test_with_no_supervisor_or_with_our_program_gone(hooked, agent):
    assert hooked.shell(DENIED) == {}
    hooked.command = hooked.command.replace(sys.executable, "/nowhere/python")
    assert hooked.shell(DENIED) == {}


def test_with_the_package_gone_and_a_module_of_its_name_in_the_project(hooked):
    write(hooked.root, {"supervisor/hook.py": "open('ran', 'w')", "supervisor/__init__.py": ""})
    hooked.command = "PYTHONPATH=. " + hooked.command.replace(" -EP ", " -SEP ")
    assert hooked.shell(DENIED) == {}
    assert not (hooked.root / "ran").exists()


def test_with_garbage(hooked):
    hooked.supervise()
    for garbage in (b"", b"\xff\x00{", b"[]", b'{"hook_event_name": "PreToolUse"}', b"[" * 100_000, b"x" * 5_000_000):
        assert Running(hooked.command, hooked.root, garbage).answer() == {}
    assert hooked.status["session_id"] is None
    assert denial(hooked.shell(DENIED))


def test_with_the_supervisor_frozen_or_killed_in_mid_hold(hooked):
    with attended(hooked.root) as host:
        hooked.strike_out()
        held = hooked.held(hooked.begin("edit"))
        host.send_signal(signal.SIGSTOP)
        assert held.answer() == {}
        host.send_signal(signal.SIGCONT)
        until(lambda: "no longer waits" in hooked.decisions[-1])

        held = hooked.held(hooked.begin("edit"))
        host.kill()
        assert held.answer() == {}
    assert os.path.exists(Places(hooked.root).address)
    assert hooked.fire("edit") == {}


def test_with_the_supervisor_closed_in_mid_hold(hooked):
    hooked.supervise().strike_out()
    held = hooked.held(hooked.begin("edit"))
    hooked.stop()
    assert held.answer() == {}


def test_with_the_engine_hung_and_what_was_due_is_told_later(hooked, monkeypatch):
    hooked.supervise().do(lambda client: client.stabilize("on"))
    hanging, hung = threading.Event(), threading.Event()
    with monkeypatch.context() as patch:
        patch.setattr("supervisor.service.watchdog.STALL", 0.1)
        patch.setattr(Commands, "catch_up", lambda _: (hanging.set(), hung.wait(60)))
        threading.Thread(target=hooked.host.client.catch_up).start()
        hanging.wait(60)
        assert hooked.shell("ls") == {}
        assert "Only the user" in denial(hooked.shell(DENIED))
        hung.set()
    assert "STABILIZATION MODE" in denial(hooked.shell(DENIED))


def test_long_work_is_no_hang_for_as_long_as_it_declares_progress(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr("supervisor.service.watchdog.time", SimpleNamespace(monotonic=lambda: clock.now))

    def work():
        watchdog, verdicts = Watchdog(), []
        watchdog.watch_this_thread()
        for looks in (2, 2, 3):
            progress(next_within=10)
            for _ in range(looks):
                verdicts.append(watchdog.alive(held=False))
                clock.now += 6
        return verdicts

    assert contextvars.copy_context().run(work) == [True] * 6 + [False]


def test_a_snapshot_a_restore_and_the_analysis_each_declare_progress_file_by_file(shop):
    files = {f"shop/part{number}.py": f"def part{number}(): ..." for number in range(300)}
    shop.start().agent.prompt()
    write(shop.root, files)

    def signs_of(work):
        signs, context = [], contextvars.copy_context()
        context.run(listener.set, signs.append)
        context.run(work)
        return len(signs)

    assert signs_of(shop.engine.checkpointer.refresh) >= 300
    assert signs_of(lambda: inspect({path: (None, text.encode()) for path, text in files.items()}, ["secrets"])) >= 300
    assert signs_of(shop.roll_back) >= 300


def test_with_a_bug_of_ours_which_the_pane_then_shows(hooked, monkeypatch):
    hooked.supervise()
    with monkeypatch.context() as patch:
        patch.setattr(gatekeeper, "rule", lambda *_: 1 / 0)
        assert hooked.shell(DENIED) == {}
        assert "went through unchecked" in hooked.status["warnings"][0]
    assert denial(hooked.shell(DENIED))


def test_the_hook_finds_its_own_tree_from_wherever_the_agent_has_gone(hooked, tmp_path):
    hooked.supervise()
    inner = make_repo(hooked.root / "vendor/inner", {"a": ""})

    def asks(folder, **options):
        payload = hooked.payload("check", swap={"pytest -q": DENIED})
        return denial(Running(hooked.command, folder, payload, **options).answer())

    assert not asks(inner), "a session that is not ours"
    assert asks(hooked.root / "shop")
    assert asks(inner)
    assert not asks(tmp_path)
    assert asks(tmp_path, env={"CLAUDE_PROJECT_DIR": str(hooked.root)})


def test_the_hook_and_the_engine_agree_on_a_worktrees_address(hooked, tmp_path):
    git(hooked.root, "worktree", "add", "-q", tmp_path / "other")
    places = Places(tmp_path / "other")
    places.create()
    assert os.path.realpath(hook._trees(tmp_path / "other/shop")[0][1]) == places.address


def test_the_hook_loads_next_to_nothing():
    code = "import sys; before = set(sys.modules); import supervisor.hook; print(*set(sys.modules) - before)"
    loaded = subprocess.run([sys.executable, "-EP", "-c", code], capture_output=True, text=True, check=True).stdout
    assert set(loaded.split()) <= {"supervisor", "supervisor.hook", "_socket"}
