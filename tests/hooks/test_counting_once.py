"""What comes through a hook and through the log counts once, whichever is first."""

import json
import time
import uuid

import pytest

from tests.hooks.support import recorded
from tests.support.agent import FAILING, Agent, bad
from tests.support.git import write


class ClaudeLog:
    def __init__(self, hooked, home):
        self.agent, self.cart = Agent(hooked.root, home, session=hooked.session), str(hooked.root / "shop/cart.py")
        self.path = self.agent.log

    def prompt(self, text):
        self.agent.prompt(text)

    def start(self, name, call_id):
        tool, given = ("Bash", {"command": "pytest -q"}) if name == "check" else ("Edit", {"file_path": self.cart})
        self.agent.row("assistant", [{"type": "tool_use", "id": call_id, "name": tool, "input": given}])

    def finish(self, name, call_id):
        failed = name == "failed"
        self.agent.finish(call_id, f"Exit code 1\n{FAILING.format(message='assert 899 == 900')}" * failed, failed)


class CopilotLog:
    """Its hooks have no call ids."""

    def __init__(self, hooked, home):
        self.hooked, folder = hooked, home / ".copilot/session-state" / hooked.session
        write(folder, {"workspace.yaml": f"cwd: {hooked.root}\n"})
        self.path = folder / "events.jsonl"
        self.row("session.start", sessionId=hooked.session, context={"cwd": str(hooked.root)})

    def row(self, kind, **data):
        with self.path.open("a") as file:
            print(
                json.dumps({"type": kind, "id": str(uuid.uuid4()), "timestamp": time.time(), "data": data}), file=file
            )

    def prompt(self, text):
        self.row("user.message", content=text)

    def start(self, name, call_id):
        payload = self.hooked.payload(name)
        self.row(
            "tool.execution_start", toolCallId=call_id, toolName=payload["toolName"], arguments=payload["toolArgs"]
        )

    def finish(self, name, call_id):
        text = recorded("copilot-cli", name)["toolResult"]["textResultForLlm"]
        self.row("tool.execution_complete", toolCallId=call_id, success=True, result={"content": text})


def play(hooked, log, order):
    """A prompt and two attempts."""
    steps = [(lambda: hooked.fire("prompt", prompt="try again"), lambda: log.prompt("try again"))]
    for number in (1, 2):
        for before, after in (("edit", "edited"), ("check", "failed")):
            call = f"{before}-{number}"
            steps.append((lambda n=before, c=call: hooked.fire(n, c), lambda n=before, c=call: log.start(n, c)))
            if before == "edit":
                steps.append((lambda n=number: write(hooked.root, {"shop/cart.py": bad(n)}), lambda: None))
            steps.append((lambda n=after, c=call: hooked.fire(n, c), lambda n=after, c=call: log.finish(n, c)))
    hooks, rows = zip(*steps, strict=True)
    orders = {
        "hook first": [step for pair in steps for step in pair],
        "log first": [step for pair in steps for step in reversed(pair)],
        "log far behind": [*hooks, *rows],
    }
    for step in orders[order]:
        step()


@pytest.mark.parametrize("order", ["hook first", "log first", "log far behind"])
@pytest.mark.parametrize("agent", ["claude-code", "copilot-cli"])
def test_prompts_calls_and_results_count_once(hooked, home, agent, order):
    seen = []
    hooked.supervise().host._engine.workspace.recorder.listeners.append(
        lambda event, _: seen.append(type(event).__name__)
    )
    log = {"claude-code": ClaudeLog, "copilot-cli": CopilotLog}[agent](hooked, home)
    play(hooked, log, order)
    status = hooked.status
    assert [found.path for found in hooked.host._engine.follower.logs] == [log.path]
    assert (status["attempt"], status["calls"]) == (2, 4)
    assert [seen.count(name) for name in ("Prompted", "CallStarted", "CallFinished")] == [1, 4, 4]
    assert hooked.host._engine.state.sessions[hooked.session].running == {}
    gates = [checkpoint["test_status"] for checkpoint in hooked.do(lambda client: client.checkpoints())]
    assert gates == ["unknown", "fail", "fail"]


def test_neither_a_restart_nor_a_fork_counts_them_again(hooked, home):
    log = ClaudeLog(hooked.supervise(), home)
    play(hooked, log, "hook first")
    assert hooked.status["calls"] == 4
    hooked.stop()
    log.path.with_name("fork.jsonl").write_text(log.path.read_text().replace(hooked.session, "fork"))
    status = hooked.supervise().status
    assert (status["attempt"], status["calls"]) == (2, 4)
