"""The demo's temporary repository, and the thread that its agent runs on."""

import contextlib
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from supervisor.demo import no_tests, project, script
from supervisor.demo.actor import Actor, Stopped
from supervisor.errors import Refused, SupervisorError
from supervisor.events import AnyEvent, Decided
from supervisor.places import Places
from supervisor.rules.state import Emitted
from supervisor.service.client import Client, Subscriber


class DemoStage:
    def __init__(self, folder: Path, pause: float, tests: bool) -> None:
        root = folder.resolve() / "shop"
        _make_repository(root, project.FILES if tests else no_tests.FILES)
        # Not every machine has a `python`, and the search for the breaking edit runs the logged command.
        if tests:
            (root / ".venv/bin").mkdir(parents=True)
            (root / ".venv/bin/python").symlink_to(os.path.realpath(sys.executable))
        self._story = script.play if tests else no_tests.play
        self.places, self.log = Places(root), folder / "session.jsonl"
        self.actor = Actor(root, self.log, pause)
        self.thread: threading.Thread | None = None
        self._choice = ""

    def attach(self, client: Client) -> None:
        client.subscribe(Subscriber(on_event=self._on_event))
        self.thread = threading.Thread(target=self._play, args=(client,), name="demo", daemon=True)
        self.thread.start()

    def _on_event(self, event: AnyEvent, emitted: list[Emitted]) -> None:
        if isinstance(event, Decided) and event.choice != "dismiss":
            self._choice = event.choice

    def _play(self, client: Client) -> None:
        def answer() -> str:
            # A real agent waits only when hooks hold it. This one always does, so that there is time to read.
            while client.status()["proposal"]:
                self.actor.think()
            choice, self._choice = self._choice, ""
            return choice

        with contextlib.suppress(Stopped, SupervisorError):
            client.catch_up()
            self._story(self.actor, answer)


@contextlib.contextmanager
def staged(pause: float = 0.8, *, tests: bool = True) -> Iterator[DemoStage]:
    with tempfile.TemporaryDirectory(prefix="supervisor-demo-", ignore_cleanup_errors=True) as folder:
        stage = DemoStage(Path(folder), pause, tests)
        try:
            yield stage
        finally:
            stage.actor.stopping.set()
            if stage.thread:
                stage.thread.join(5)


def _make_repository(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    # The person's own git settings, hooks and signing key have no part in this.
    env = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    git = ["git", "-C", str(root), "-c", "user.name=demo", "-c", "user.email=demo@example.com"]
    try:
        for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "feat: start the shop"]):
            subprocess.run([*git, *words], env=env, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise Refused(f"cannot make the demo's repository: {error}", "it needs git 2.28 or later") from None
