"""The live view in a terminal, beside a trivial Textual app. Times are wall time, so run it on a quiet machine."""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.agent import SHOP, Agent, bad
from tests.support.git import git, make_repo, write
from tests.support.terminal import Terminal

SUPERVISOR = [str(Path(sys.executable).with_name("supervisor"))]
TRIVIAL = [sys.executable, "-P", str(Path(__file__).with_name("trivial.py"))]


class Bench:
    """A repository of 1,000 files beside an ignored `node_modules` of 20,000 folders."""

    def __init__(self, folder):
        self.folder, self.home = folder, folder / "home"
        self.env = {"HOME": str(self.home), "PATH": "/usr/bin:/bin", "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        files = {f"src/p{n // 25}/m{n}.py": f"VALUE = {n}\n" * 100 for n in range(1000)}
        self.root = make_repo(folder / "shop", {**SHOP, **files, ".gitignore": "node_modules/\n"})
        for number in range(20_000):
            (self.root / f"node_modules/p{number // 100}/d{number}").mkdir(parents=True)
        self.plain = folder / "plain"
        self.plain.mkdir()

    def ours(self, *words):
        return Terminal([*SUPERVISOR, *words], self.root, self.env)

    def trivial(self, *words):
        return Terminal([*TRIVIAL, *words], self.folder, self.env)

    def forget(self):
        for path in (self.home, self.root / ".git/supervisor", self.root / ".kiro"):
            shutil.rmtree(path, ignore_errors=True)


def cpu(terminal):
    """Seconds so far, of its threads and its ended children. Linux only."""
    process = Path(f"/proc/{terminal.process.pid}")
    own = sum(int(path.read_text().split()[0]) for path in process.glob("task/*/schedstat"))
    fields = (process / "stat").read_text().rpartition(")")[2].split()
    return own / 1e9 + (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def megabytes(terminal):
    return int(Path(f"/proc/{terminal.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def show(name, ours, theirs, bar, unit="ms", scale=1000):
    verdict = "holds" if ours <= bar * theirs else "SHORT"
    print(
        f"{name:44}{ours * scale:8.1f} /{theirs * scale:7.1f} {unit:3}{ours / theirs:6.2f} x  bar {bar}  {verdict}",
        flush=True,
    )


def first_paint(bench):
    agent = Agent(bench.root, bench.home).prompt("BENCHTASK")
    while agent.log.stat().st_size < 1_000_000:
        agent.says("Reading. " * 200, model="claude-sonnet-4-5", usage={"input_tokens": 900, "output_tokens": 90})
        agent.shell("git log", "a line of output\n" * 200).passes()
    block = agent.log.read_bytes()
    log = bench.folder / "huge.jsonl"
    with log.open("wb") as file:
        for number in range(1000):
            file.write(block.replace(b'"uuid": "', b'"uuid": "%d' % number).replace(b"toolu_", b"toolu_%d" % number))
    ours, theirs = [], []
    for _ in range(7):
        bench.forget()
        with bench.trivial() as terminal:
            theirs.append(terminal.wait_for("trivial") - terminal.began)
        with bench.ours("--log", str(log)) as terminal:
            ours.append(terminal.wait_for("BENCHTASK") - terminal.began)
    log.unlink()
    show("first paint with the task, 1 GB log", statistics.median(ours), statistics.median(theirs), 1.5)


def latency_and_idle(bench):
    bench.forget()
    agent, pause = Agent(bench.root, bench.home).prompt("BENCHTASK"), random.Random(1)
    times = {"trivial": [], "log line": [], "check's result": [], "saved file": []}

    def measure(name, terminal, act, text):
        terminal.drain(0.15 + pause.random() / 10)
        began = time.perf_counter()
        act()
        times[name].append(terminal.wait_for(text) - began)

    with bench.ours() as ours, bench.trivial(str(bench.plain)) as theirs:
        ours.wait_for("Changes since")
        theirs.drain(3)
        for number in range(100, 160):
            word = f"w{number}x"
            measure("trivial", theirs, (bench.plain / word).touch, word)
            measure("log line", ours, lambda: agent.says(word), word)  # noqa: B023
            (bench.root / f"a{number - 1}.py").unlink(missing_ok=True)
            measure("saved file", ours, lambda: write(bench.root, {f"a{number}.py": "x = 1\n"}), f"a{number}.py")  # noqa: B023
            measure("check's result", ours, lambda: agent.passes(f"pytest -k c{word}"), f"c{word}")  # noqa: B023
        slow = {name: statistics.quantiles(values, n=20)[-1] for name, values in times.items()}
        for name in ("log line", "check's result", "saved file"):
            show(f"{name} to screen, 95th percentile", slow[name], slow["trivial"], 3)
        ours.drain(3)
        before = cpu(ours), cpu(theirs)
        ours.drain(20)
        show("idle CPU", (cpu(ours) - before[0]) / 20, (cpu(theirs) - before[1]) / 20, 4, "%", 100)
        status(bench, "status, engine running")
    status(bench, "status, none running")
    status(bench, "status, cold: none running, and a new check", 12, agent.passes)


def status(bench, name, bar=8, before=lambda: None):
    def wall(words):
        began = time.perf_counter()
        subprocess.run(words, cwd=bench.root, env=bench.env, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - began

    pairs = []
    for _ in range(21):
        before()
        pairs.append((wall([*SUPERVISOR, "status"]), wall([sys.executable, "-c", "pass"])))
    show(name, *map(statistics.median, zip(*pairs, strict=True)), bar)


def big_checkout(bench):
    bench.forget()
    git(bench.root, "checkout", "-qb", "big")
    write(bench.root, {f"big/p{n // 50}/f{n}.txt": f"{n}\n" for n in range(10_000)})
    git(bench.root, "add", "big")
    git(bench.root, "commit", "-qm", "Many files")
    git(bench.root, "checkout", "-q", "main")
    with bench.ours() as ours:
        ours.wait_for("Changes since")
        ours.drain(1)
        began = time.perf_counter()
        git(bench.root, "checkout", "-q", "big")
        done = time.perf_counter()
        later = ours.wait_for("10,000 files") - done
        print(f"checkout of 10,000 files: git {done - began:.1f} s, all on screen {later:.1f} s later")
    git(bench.root, "checkout", "-q", "main")


def working_day(bench):
    """Eight hours of a call every five seconds, with no pauses."""
    bench.forget()
    agent, sizes = Agent(bench.root, bench.home), []
    with bench.ours() as ours:
        ours.wait_for("Waiting for an agent")
        for task in range(240):
            agent.prompt(f"Task {task}")
            for number in range(10):
                agent.says(f"Step {number} of {task}. " * 20).reads().shell(
                    f"git log -{task}{number}", "output\n" * 300
                )
            agent.writes("shop/cart.py", bad(task)).fails()
            ours.drain(0.05)
            agent.writes("shop/cart.py", bad(-task - 1)).passes(f"pytest -q # d{task}x")
            ours.wait_for(f"d{task}x")
            if task % 60 == 59:
                sizes.append(f"{megabytes(ours):.0f}")
    print(f"memory after each quarter of a day of 5,760 calls: {', '.join(sizes)} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch).resolve())
        for part in (first_paint, latency_and_idle, big_checkout, working_day):
            if part.__name__ in sys.argv or not sys.argv[1:]:
                part(bench)
