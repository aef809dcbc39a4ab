"""The demo's temporary repository, and the threads that its agents run on."""

import contextlib
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from supervisor.demo import no_tests, project, script
from supervisor.demo.actor import Actor, Stopped
from supervisor.demo.board import STORIES
from supervisor.errors import Refused, SupervisorError
from supervisor.events import AnyEvent, Decided
from supervisor.places import Places
from supervisor.rules.state import Emitted
from supervisor.service.client import Client, Subscriber

BOARD_FIRST = 6  # pauses for which the board is left alone, before the agent that gets stuck begins


class DemoStage:
    """With `board`, the logs lie where `env` says that Claude Code keeps its own, and are found there."""

    def __init__(self, folder: Path, pause: float, tests: bool, board: bool) -> None:
        self._folder, self._pause = folder.resolve(), pause
        root = self._folder / "shop"
        _make_repository(root, project.FILES if tests else no_tests.FILES)
        # Not every machine has a `python`, and the search for the breaking edit runs the logged command.
        if tests:
            (root / ".venv/bin").mkdir(parents=True)
            (root / ".venv/bin/python").symlink_to(os.path.realpath(sys.executable))
        self._story = script.play if tests else no_tests.play
        self.env = {"CLAUDE_CONFIG_DIR": str(self._folder / "claude")}
        self.places, self.actor = Places(root), self._actor_in(root)
        self.log = None if board else self.actor.log
        self._others = [(story, self._actor_in(self._tree(name))) for name, story in STORIES.items() if board]
        self._threads: list[threading.Thread] = []
        self._choice = ""

    def attach(self, client: Client) -> None:
        client.subscribe(Subscriber(on_event=self._on_event))
        for play in (partial(self._play, client), *(partial(story, actor) for story, actor in self._others)):
            self._threads.append(threading.Thread(target=_until_stopped, args=(play,), name="demo", daemon=True))
            self._threads[-1].start()

    def stop(self) -> None:
        for actor in (self.actor, *(actor for _, actor in self._others)):
            actor.stopping.set()
        for thread in self._threads:
            thread.join(5)

    def _actor_in(self, root: Path) -> Actor:
        logs = self._folder / "claude/projects" / root.name
        logs.mkdir(parents=True)
        return Actor(root, logs / "session.jsonl", self._pause)

    def _tree(self, name: str) -> Path:
        root = self._folder / name
        if name == "api":
            _make_repository(root, project.FILES)
        else:
            _git(Path(self.places.root), "worktree", "add", str(root))
        return root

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

        client.catch_up()
        for _ in range(BOARD_FIRST if self._others else 0):
            self.actor.think()
        self._story(self.actor, answer)


@contextlib.contextmanager
def staged(pause: float = 0.8, *, tests: bool = True, board: bool = False) -> Iterator[DemoStage]:
    with tempfile.TemporaryDirectory(prefix="supervisor-demo-", ignore_cleanup_errors=True) as folder:
        stage = DemoStage(Path(folder), pause, tests, board)
        try:
            yield stage
        finally:
            stage.stop()


def _until_stopped(play: Callable[[], None]) -> None:
    with contextlib.suppress(Stopped, SupervisorError):
        play()


def _make_repository(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "feat: start the shop"]):
        _git(root, *words)


def _git(root: Path, *words: str) -> None:
    # The person's own git settings, hooks and signing key have no part in this.
    env = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    git = ["git", "-C", str(root), "-c", "user.name=demo", "-c", "user.email=demo@example.com"]
    try:
        subprocess.run([*git, *words], env=env, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise Refused(f"cannot make the demo's repository: {error}", "it needs git 2.28 or later") from None
