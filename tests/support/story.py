"""Tell the rules a story in events, with no log and no repository."""

import itertools

from msgspec import convert

from supervisor import events
from supervisor.config import Config
from supervisor.events import CallFinished, Check, Effect, Failure, Finding, Scope
from supervisor.rules.reducer import apply
from supervisor.rules.state import Alert, LogEntry, Notice, State, Verdict
from supervisor.rules.view import view

TESTS = "tests/test_cart.py"
DIALOG_THEN_HALT = [("same-error", 2), ("three-strikes", 3)]


def diagnostic(path, symbol="price"):
    return Failure(f"{path} undefined {symbol}", path=path)


def failure(name, how="AssertionError", path="tests/test_cart.py", **more):
    return Failure(f"{path}::test_{name}", how, f"{name} is wrong", path, **more)


class Story:
    def __init__(self, prompt="Simplify the discount", unattended=False, **config):
        self.state = State(config=convert(config, Config), unattended=unattended)
        self.session, self.clock = "one", 1_000_000.0
        self.emitted = []
        self._keys = itertools.count()
        if prompt:
            self.prompt(prompt)

    def happens(self, kind, **fields):
        self.clock += 1
        event = kind(**{"key": f"k{next(self._keys)}", "at": self.clock, "session": self.session, **fields})
        self.emitted += apply(self.state, event)
        return self

    def prompt(self, text, session=None):
        self.session = session or self.session
        return self.happens(events.Prompted, text=text)

    def call(self, *deeds, command="pytest", **fields):
        fields = {"call_id": f"c{self.clock}", "tool": "Bash", "action": "shell", "digest": command, **fields}
        started = {name: fields[name] for name in ("call_id", "tool", "action", "digest")}
        self.happens(events.CallStarted, command=command, **started)
        return self.happens(CallFinished, command=command, deeds=deeds, **fields)

    def edit(self, path="shop/cart.py", **fields):
        fields = {"tool": "Edit", "action": "edit", "paths": (path,), "digest": f"edit{self.clock}", **fields}
        return self.call(Effect("write", paths=(path,)), command="", **fields)

    def writes_test(self, name, path=TESTS):
        return self.edit(path, findings=(Finding("test-written", path, subject=name),))

    def fails(self, *failures, kind="test", scope=None, whole=True, **fields):
        failures = tuple(failure(f) if isinstance(f, str) else f for f in failures or ("discount",))
        return self.call(Check(kind, "fail", failures=failures, scope=scope or Scope(), whole=whole), **fields)

    def passes(self, kind="test", scope=None, **fields):
        return self.call(Check(kind, "pass", scope=scope or Scope()), **fields)

    def tree(self, name, reason=None, **touched):
        """The files become `name`, and with a reason it is saved as a checkpoint."""
        self.happens(events.TreeChanged, tree=name, touched=touched)
        if reason:
            self.happens(events.Checkpointed, id=f"checkpoint-{name}", tree=name, snapshot=name, reason=reason)
        return self

    def decides(self, choice, **fields):
        return self.happens(events.Decided, choice=choice, **fields)

    def rolls_back(self, target="checkpoint-green", paths=("shop/cart.py",)):
        return self.decides("last", checkpoint=target).happens(events.Restored, target=target, paths=paths)

    @property
    def view(self):
        return view(self.state)

    @property
    def verdicts(self):
        return [item for item in self.emitted if isinstance(item, Verdict)]

    @property
    def attempts(self):
        return [verdict.attempt for verdict in self.verdicts]

    @property
    def reasons(self):
        return [verdict.reason for verdict in self.verdicts if verdict.check.outcome == "fail"]

    @property
    def alerts(self):
        return [(item.rule, item.count) for item in self.emitted if isinstance(item, Alert)]

    @property
    def notices(self):
        return [item.rule for item in self.emitted if isinstance(item, Notice)]

    @property
    def said(self):
        return [item.text for item in self.emitted if isinstance(item, Notice)]

    @property
    def log(self):
        return [item.text for item in self.emitted if isinstance(item, LogEntry) and item.file == "decisions"]
