"""Hooks get their answer whatever the engine is doing, and a halt holds meanwhile."""

import contextlib
import signal
import threading

import pytest

from supervisor.engine.commands import Commands
from tests.hooks.support import attended, denial
from tests.support.agent import GOOD, bad
from tests.support.cli import as_json, until
from tests.support.git import write
from tests.support.shop import configure


@contextlib.contextmanager
def busy(hooked):
    """The engine's thread stands still."""
    began, go_on = threading.Event(), threading.Event()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Commands, "catch_up", lambda _: (began.set(), go_on.wait(120)))
        threading.Thread(target=hooked.host.client.catch_up).start()
        assert began.wait(60)
        try:
            yield
        finally:
            go_on.set()


def test_calls_go_on_beside_a_busy_engine_and_are_counted_afterwards(hooked, monkeypatch):
    monkeypatch.setattr("supervisor.engine.hook_stand_in.PATIENT", 0.1)
    hooked.supervise().fire("prompt")
    with busy(hooked):
        assert [*hooked.edit(), *hooked.fail()] == [{}] * 4
    assert (hooked.status["attempt"], hooked.status["calls"]) == (1, 2)
    assert all(one["test_status"] == "unknown" for one in hooked.host.client.checkpoints()), "its files are in doubt"


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini-cli"])
def test_a_halt_denies_an_edit_while_the_engine_hangs_and_lets_reading_through(hooked, agent, monkeypatch):
    configure(hooked.root, attempts={"max_attempts": 1})
    hooked.supervise().fire("prompt")
    hooked.edit()
    hooked.host.client.after_check("", "pytest", str(hooked.root), "FAILED a.py::test_a\n1 failed in 0.1s", 1, "test")
    assert hooked.status["halted"]
    held = hooked.held(hooked.begin("edit"))
    for name in ("STALL", "STALL_WHEN_HELD"):
        monkeypatch.setattr(f"supervisor.service.watchdog.{name}", 0.1)
    with busy(hooked):
        assert "halted" in denial(held.answer())
        assert "halted" in denial(hooked.fire("edit"))
        assert hooked.shell("cat shop/cart.py") == {}
        monkeypatch.undo()
    until(lambda: sum(line.startswith("Call denied") for line in hooked.decisions) == 2)


def test_a_call_that_went_through_a_halt_while_we_were_suspended_is_told(hooked):
    with attended(hooked.root) as host:
        hooked.strike_out()
        host.send_signal(signal.SIGSTOP)
        assert hooked.fire("edit", "slipped") == {}
        write(hooked.root, {"shop/cart.py": bad(9)})
        host.send_signal(signal.SIGCONT)
        hooked.fire("edited", "slipped")
        until(lambda: "went through the halt" in hooked.decisions[-1])
        assert "went through the halt: Edit shop/cart.py" in as_json(hooked.root, "status")["warnings"][0]


@pytest.mark.parametrize("tool", ["Monitor", "mcp__desk__start_process", "mcp__box__runCommand"])
def test_any_tool_that_runs_a_command_is_the_shell(hooked, tool):
    hooked.supervise(attended=False).strike_out()

    def asks(command):
        return denial(hooked.fire("check", tool_name=tool, tool_input={"command": command}))

    assert "HALT" in asks("touch more.txt")
    assert "Only the user" in asks("supervisor decide manual")
    assert not asks("tail -f server.log")


def test_a_check_that_such_a_tool_only_started_has_not_passed(shop):
    agent = shop.start().agent.prompt().attempt()
    agent.finish(agent.start("Monitor", command="pytest -q"), "Monitor started", taskId="1")
    assert shop.view.attempt == 1


def test_a_spent_budget_stops_reading_too(hooked):
    configure(hooked.root, budget={"max_calls": 2})
    hooked.supervise(attended=False).fire("prompt")
    read = {"tool_name": "Read", "tool_input": {"file_path": str(hooked.root / "README.md")}}
    assert [bool(denial(hooked.fire("check", **read))) for _ in range(4)] == [False, False, True, True]


def test_a_large_analysis_runs_in_another_process_and_what_it_finds_arrives(shop):
    shop.start().agent.prompt()
    write(shop.root, {f"gen/m{number}.py": GOOD * 2000 for number in range(3)} | {"gen/broken.py": "def f(:"})
    shop.engine.touched(set())
    shop.engine.catch_up()
    shop.engine.inspect(wait=False)
    assert shop.view.trouble is None
    until(lambda: shop.engine.inspect(wait=False) or shop.view.trouble)
    assert "Syntax error in gen/broken.py" in shop.view.trouble.text
