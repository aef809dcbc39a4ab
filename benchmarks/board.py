"""Many worktrees in one process, beside one tree and a trivial Textual app. Run it on a quiet machine."""

import random
import shutil
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

from benchmarks.pane import SUPERVISOR, TRIVIAL, cpu, megabytes, show
from tests.support.agent import SHOP, Agent, bad
from tests.support.cli import until
from tests.support.git import make_repo
from tests.support.terminal import Terminal
from tests.support.worktrees import worktree

SIZE = (120, 45)  # so that every row of twenty is drawn


class Fleet:
    """Repositories with worktrees, and in each tree some sessions with a prompt and a passing check."""

    def __init__(self, folder, repositories, worktrees, files, sessions=1):
        self.folder, self.roots = folder, []
        self.env = {"HOME": str(folder / "home"), "PATH": "/usr/bin:/bin", "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        sources = {f"src/p{n // 25}/m{n}.py": f"VALUE = {n}\n" * 100 for n in range(files)}
        for number in range(repositories):
            root = make_repo(folder / f"r{number}" / f"shop{number}", SHOP | sources)
            self.roots += [root, *(worktree(root, f"../w{n:02}") for n in range(1, worktrees))]
        self.agents = [Agent(root, folder / "home") for root in self.roots for _ in range(sessions)]
        for number, agent in enumerate(self.agents):
            agent.prompt(f"TASK{number}x").passes()

    def pane(self, *words):
        return Terminal([*SUPERVISOR, *words], self.roots[0], self.env, SIZE)

    def trivial(self, *words):
        return Terminal([*TRIVIAL, *words], self.folder, self.env, SIZE)

    def forget(self):
        for root in self.roots:
            for path in (root / ".git/supervisor", root / ".kiro"):
                shutil.rmtree(path, ignore_errors=True)

    def settle(self, pane):
        """Until every tree has its first checkpoint."""
        until(
            lambda: pane.drain(0.1) or all((root / ".kiro/refactor/checkpoints").exists() for root in self.roots), 600
        )
        return time.perf_counter() - pane.began

    def until_ready(self, *words):
        self.forget()
        with self.pane(*words) as pane:
            return self.settle(pane)

    def at_rest(self, *words):
        """The share of a core when idle, and megabytes."""
        self.forget()
        with self.pane(*words) as pane:
            self.settle(pane)
            pane.drain(8)
            before = cpu(pane)
            pane.drain(30)
            return (cpu(pane) - before) / 30, megabytes(pane)


def idle(scratch, twenty):
    one, many = Fleet(scratch / "one", 1, 1, 1000).at_rest(), twenty.at_rest()
    show("idle CPU, 20 trees / one", many[0], one[0], 3, "%", 100)
    show("memory, 20 trees / one", many[1], one[1], 2, "MB", 1)


def first_paint(_, twenty):
    ours, whole, theirs = [], [], []
    for _ in range(7):
        twenty.forget()
        with twenty.trivial() as terminal:
            theirs.append(terminal.wait_for("trivial") - terminal.began)
        with twenty.pane() as terminal:
            ours.append(terminal.wait_for(" agents") - terminal.began)
            if b"20 agents" not in terminal.last:
                terminal.wait_for("20 agents")
            whole.append(time.perf_counter() - terminal.began)
    show("first paint of the board", statistics.median(ours), statistics.median(theirs), 2)
    show("  with all 20 rows", statistics.median(whole), statistics.median(theirs), 2)


def latency(scratch, twenty):
    """Each of the others makes a call every second: a read, an edit or a check."""
    twenty.forget()
    (plain := scratch / "plain").mkdir()
    pause, ours, theirs, over = random.Random(1), [], [], threading.Event()
    watched, *others = twenty.agents

    def work():
        for number in range(10**6):
            agent = others[number % len(others)]
            turn = number // len(others)
            (agent.reads, lambda: agent.writes("shop/cart.py", bad(turn)), agent.passes)[(turn + number) % 3]()  # noqa: B023
            if over.wait(1 / len(others)):
                return

    with twenty.pane() as pane, twenty.trivial(str(plain)) as trivial:
        twenty.settle(pane)
        trivial.drain(1)
        (worker := threading.Thread(target=work)).start()
        for number in range(100, 180):
            pane.drain(0.15 + pause.random() / 10)
            began = time.perf_counter()
            (plain / f"w{number}x").touch()
            theirs.append(trivial.wait_for(f"w{number}x") - began)
            pane.drain(0.15 + pause.random() / 10)
            began = time.perf_counter()
            call = watched.start("Bash", command=f"make w{number}x")
            ours.append(pane.wait_for(f"w{number}x") - began)
            watched.finish(call, "")
        over.set()
        worker.join()
    slow = [statistics.quantiles(times, n=20)[-1] for times in (ours, theirs)]
    show("log line to its row, 20 busy, 95th pct.", *slow, 3)


def growth(scratch, _):
    """Four sessions in each repository."""
    fleets = [Fleet(scratch / f"all{count}", count, 1, 100, 4) for count in (50, 10)]
    rounds = [[fleet.until_ready("--all") for fleet in fleets] for _ in range(5)]
    show("time until ready, 200 sessions / 40", *map(statistics.median, zip(*rounds, strict=True)), 5, "s", 1)
    many, few = (fleet.at_rest("--all") for fleet in fleets)
    show("idle CPU, 200 sessions / 40", many[0], few[0], 5, "%", 100)
    show("memory, 200 sessions / 40", many[1], few[1], 5, "MB", 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        twenty = Fleet(scratch / "twenty", 1, 20, 1000)
        for part in (idle, first_paint, latency, growth):
            if part.__name__ in sys.argv or not sys.argv[1:]:
                part(scratch, twenty)
