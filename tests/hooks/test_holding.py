"""What each answer does to a held call."""

import json
import os
import signal
import threading

import pytest

from supervisor.rules import authorship
from supervisor.service.client import Subscriber
from supervisor.tree.store import Store
from tests.hooks.support import Running, context, denial
from tests.support.cli import until
from tests.support.git import write
from tests.support.shop import configure


@pytest.fixture
def fourth(hooked):
    hooked.supervise().strike_out()
    return hooked.held(hooked.begin("edit"))


def answer(hooked, *choice):
    hooked.do(lambda client: client.answer(*choice))


def test_esc_decides_nothing_and_continue_manual_fix_releases_the_call(hooked, fourth):
    answer(hooked, "dismiss")
    assert hooked.shell("ls") == {}
    assert hooked.shell("pytest -q") == {}
    assert fourth.waits
    answer(hooked, "manual")
    assert fourth.answer() == {}
    assert hooked.decisions[-2:] == ["User selected: Continue manual fix", "Call released: Edit shop/cart.py"]


def test_escalate_denies_with_the_brief_until_the_next_prompt_even_a_slash_command(hooked, fourth):
    answer(hooked, "escalate")
    first = fourth.answer()
    assert "escalation-brief" in denial(first)
    assert "continue" not in first
    again = hooked.shell("./unknown-script")
    assert ("HALT" in denial(again), again["continue"]) == (True, False)
    hooked.fire("prompt", prompt="/dialogue-resolution")
    assert hooked.fire("edit") == {}


def test_the_persons_line_is_delivered_with_the_attempts_so_far(hooked, fourth):
    answer(hooked, "tell", "Round half up")
    reason = denial(fourth.answer())
    assert "The user says: Round half up" in reason
    assert "test_discount" in reason
    assert denial(hooked.fire("edit")) is None


def test_a_rollback_denies_every_held_call_and_the_session_gets_the_note_once(hooked, fourth):
    others = [hooked.begin("subagent"), hooked.begin("check", tool_name="mcp__files__write_file")]
    until(lambda: sum(line.startswith("Call held") for line in hooked.decisions) == 3)
    assert hooked.fire("check", tool_name="TodoWrite") == {}
    hooked.roll_back()
    reasons = [denial(running.answer()) for running in (fourth, *others)]
    assert all("not run" in reason for reason in reasons)
    assert "".join(reasons).count("Your picture of these files is stale") == 1


def test_a_hold_that_nears_the_timeout_in_the_settings_ends_in_a_denial(hooked):
    hooked.supervise().strike_out()
    hooked.file.write_text(hooked.file.read_text().replace("3600", "1"))
    late = hooked.fire("edit")
    assert ("has not answered" in denial(late), late["continue"]) == (True, False)
    assert hooked.status["proposal"]


def test_a_held_call_that_the_agent_drops_leaves_the_note_for_the_next_prompt(hooked):
    hooked.supervise().strike_out()
    dropped = hooked.held(Running(hooked.command, hooked.root, hooked.payload("edit")))
    with dropped.process:
        os.kill(dropped.process.pid, signal.SIGKILL)  # the shell alone
        until(lambda: "no longer waits" in hooked.decisions[-1])
    hooked.roll_back()
    assert "rolled the files back" in context(hooked.fire("prompt", prompt="continue"))
    assert hooked.fire("prompt", prompt="continue") == {}


def test_an_edit_waits_for_a_restore_and_is_then_out_of_date(hooked, monkeypatch):
    hooked.supervise().fire("prompt")
    hooked.edit()
    restoring, may_go_on, apply = threading.Event(), threading.Event(), Store.apply
    monkeypatch.setattr(Store, "apply", lambda *given: (restoring.set(), may_go_on.wait(), apply(*given))[2])
    threading.Thread(target=hooked.roll_back).start()
    restoring.wait(60)
    asked, alive = threading.Event(), hooked.host._watchdog.alive
    monkeypatch.setattr(hooked.host._watchdog, "alive", lambda held: asked.set() or alive(held))
    edit = hooked.begin("edit")
    asked.wait(60)
    assert edit.waits
    may_go_on.set()
    assert "rolled the files back" in denial(edit.answer())


def test_with_the_guard_off_there_is_no_dialog_and_no_hold(hooked):
    configure(hooked.root, rollback_guard={"enabled": False})
    hooked.supervise().strike_out()
    assert hooked.status["attempt"] == 3
    assert hooked.fire("edit") == {}


def test_the_budget_warns_once_and_then_holds_until_it_is_extended(hooked):
    configure(hooked.root, budget={"max_calls": 5})
    hooked.supervise().fire("prompt")
    answers = [one for _ in range(5) for one in hooked.edit()]
    assert json.dumps(answers).count("Budget nearly spent") == 1
    assert not any(map(denial, answers))
    sixth = hooked.held(hooked.begin("edit"))
    answer(hooked, "extend")
    assert sixth.answer() == {}


@pytest.mark.parametrize("allow", [True, False])
def test_a_force_push_waits_for_the_person(hooked, allow):
    shown = []
    client = hooked.supervise().host.client
    client.subscribe(Subscriber(lambda frame: shown.append(frame.questions)))
    assert hooked.shell("git push origin main") == {}
    push = hooked.begin_shell("git add -A && git push --force origin main")
    ((question,),) = until(lambda: set(shown) - {()})
    assert question.text.endswith("git push --force origin main")
    assert push.waits
    assert client.frame().questions == (question,)
    client.answer_question(question.id, allow)
    given = push.answer()
    assert given == {} if allow else "refused this force push" in denial(given)
    until(lambda: shown[-1] == ())


def test_headless_a_force_push_is_denied(hooked):
    assert "without force" in denial(hooked.supervise(attended=False).shell("git push -f"))


def test_what_the_person_changes_during_a_hold_is_not_put_down_to_the_held_call(hooked, monkeypatch):
    monkeypatch.setattr(authorship, "BEFORE", 0.0)
    hooked.supervise().strike_out()
    script = {"pytest -q": "./regenerate"}
    held = hooked.held(hooked.begin("check", "script", script))
    write(hooked.root, {"NOTES.md": "mine"})
    answer(hooked, "manual")
    assert held.answer() == {}
    hooked.fire("failed", "script", script)
    files = hooked.do(lambda client: client.preview("last")).files
    assert {file.path: file.outside for file in files}["NOTES.md"]
