"""Hooks as an agent runs them: the installed command, in a shell, with a recorded payload."""

import contextlib
import json
import re
import shlex
import subprocess
import sys
import uuid
from pathlib import Path

from supervisor.agents.dialects import DIALECTS
from supervisor.agents.hooks import settings
from supervisor.agents.hooks.install import Installer
from supervisor.places import Places
from supervisor.service.host import Host
from tests.support.agent import SHOP, bad
from tests.support.cli import decisions, until
from tests.support.git import make_repo, write

AGENTS = list(DIALECTS)
PLUGINS = [agent for agent in AGENTS if DIALECTS[agent].file.endswith(".js")]
RECORDED_IN = "/home/dev/shop"
_CALL_ID = re.compile(r'("(?:tool_use_id|tool_call_id|toolCallId|callID)": "(?:exec-)?)[^"]*')


def recorded(agent, name):
    return json.loads((Path(__file__).with_name("payloads") / f"{agent}.json").read_text())[name]


def install(root, agent):
    installer = Installer(Places(root), DIALECTS[agent])
    installer.apply(installer.to_install())
    return installer.path


def installed_command(root, agent):
    text = (root / DIALECTS[agent].file).read_text()
    if agent in PLUGINS:
        return shlex.join(json.loads(re.search(r"words\] = (.*)", text)[1]))
    handler = settings.ours(text)[0][2]
    return handler.get("command") or handler["bash"]


def denial(answer):
    """The reason, in whichever dialect; None if the call may run."""
    answer = answer.get("hookSpecificOutput", answer)
    if "deny" in (answer.get("permissionDecision"), answer.get("decision")):
        return answer.get("permissionDecisionReason") or answer["reason"]
    return answer.get("deny")


def context(answer):
    answer = answer.get("hookSpecificOutput", answer)
    return answer.get("additionalContext") or answer.get("context") or ""


class Running:
    """One run of the hook's command."""

    def __init__(self, command, folder, payload, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(command, shell=True, cwd=folder, **pipes, **options)
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(payload if isinstance(payload, bytes) else json.dumps(payload).encode())
            self.process.stdin.close()

    @property
    def waits(self):
        return self.process.poll() is None

    def answer(self):
        with self.process:
            output, errors = self.process.stdout.read(), self.process.stderr.read()
        assert (self.process.returncode, errors) == (0, b"")
        return json.loads(output) if output else {}


class Hooked:
    """A project with one agent's hooks. Nothing here writes a log."""

    def __init__(self, folder, agent, files=SHOP):
        self.root, self.agent, self.host = make_repo(folder / "shop", files), agent, None
        self.file = install(self.root, agent)
        self.command = installed_command(self.root, agent)
        self.session = DIALECTS[agent].hear(json.dumps(recorded(agent, "prompt")).encode()).session
        self.tries = 0

    def supervise(self, attended=True):
        self.host = Host(Places(self.root), role="a test", attended=attended)
        self.host.start()
        self.host.client.catch_up()
        return self

    def stop(self):
        if self.host:
            self.host.stop()
            self.host = None

    def do(self, job):
        return job(self.host.client)

    def payload(self, name, call_id="", swap=(), **fields):
        text = json.dumps(recorded(self.agent, name)).replace(RECORDED_IN, str(self.root))
        text = _CALL_ID.sub(rf"\g<1>{call_id or uuid.uuid4().hex}", text)
        for old, new in dict(swap).items():
            text = text.replace(old, json.dumps(new)[1:-1])
        return json.loads(text) | fields

    def begin(self, name, *more, **fields):
        return Running(self.command, self.root, self.payload(name, *more, **fields))

    def fire(self, name, *more, **fields):
        return self.begin(name, *more, **fields).answer()

    def begin_shell(self, command):
        return self.begin("check", swap={"pytest -q": command})

    def shell(self, command):
        return self.begin_shell(command).answer()

    def edit(self):
        call_id, self.tries = uuid.uuid4().hex, self.tries + 1
        answers = [self.fire("edit", call_id)]
        write(self.root, {"shop/cart.py": bad(self.tries)})
        return [*answers, self.fire("edited", call_id)]

    def fail(self):
        call_id = uuid.uuid4().hex
        return [self.fire("check", call_id), self.fire("failed", call_id)]

    def strike_out(self):
        """Returns every answer."""
        return [self.fire("prompt"), *(answer for _ in range(3) for answer in (*self.edit(), *self.fail()))]

    def held(self, running):
        count = sum(line.startswith(("Call released", "Call denied")) for line in self.decisions)
        until(lambda: sum(line.startswith("Call held") for line in self.decisions) > count or not running.waits)
        assert running.waits, running.answer()
        return running

    def roll_back(self):
        return self.do(lambda client: client.restore(client.preview("last").token))

    @property
    def status(self):
        return self.do(lambda client: client.status())

    @property
    def decisions(self):
        return decisions(self.root)


@contextlib.contextmanager
def attended(root):
    command = [sys.executable, "-P", Path(__file__).with_name("attended.py")]
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host:
        try:
            assert host.stdout.readline() == b"ready\n"
            yield host
        finally:
            host.kill()
