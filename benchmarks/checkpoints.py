"""Checkpoints and restores against plain git, side by side: `python -m benchmarks.checkpoints [FILES...]`.

Figures are CPU time with child processes, so that a busy machine moves them little. Rivals take turns.
"""

import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from supervisor.places import Places
from supervisor.tree.store import Store

ROUNDS, FIRST_ROUNDS = 9, 3
FILE_BYTES, FILES_PER_FOLDER = 4096, 20


def cpu(action: Callable[[], object]) -> float:
    def used() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    start = used()
    action()
    return used() - start


def git(folder: Path, *words: str) -> None:
    settings = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-c", "gc.auto=0"]
    subprocess.run(["git", *settings, "-C", str(folder), *words], check=True, stdout=subprocess.DEVNULL)


class Project:
    """A committed, packed repository of source-like files, with both kinds of shadow store."""

    def __init__(self, folder: Path, size: int) -> None:
        self.root, self.plain = folder / "project", folder / "plain"
        self.random = random.Random(size)
        words = [f"{self.random.getrandbits(24):x}" for _ in range(2000)]
        lines = [" ".join(self.random.choices(words, k=9)) + "\n" for _ in range(20000)]
        folders = [n // FILES_PER_FOLDER for n in range(size)]
        self.paths = [self.root / f"pkg{f // 25}/mod{f}/file{n}.py" for n, f in enumerate(folders)]
        for path in self.paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(self.random.choices(lines, k=80))[:FILE_BYTES])
        time.sleep(1)  # or git would distrust its index, and read every file again
        git(self.root, "init", "-q")
        git(self.root, "-c", "core.bigFileThreshold=1", "add", ".")
        git(self.root, "commit", "-qm", "Start")
        self.places = Places(self.root)
        self.store = Store(self.places)

    def edit(self) -> list[str]:
        paths = self.random.sample(self.paths, 3)
        for path in paths:
            with path.open("a") as file:
                file.write(f"edit {self.random.random()}\n")
        return [str(path.relative_to(self.root)) for path in paths]

    def checkpoint(self, hints: list[str]) -> str:
        snapshot = self.store.snapshot(hints)
        self.store.keep(snapshot.id, snapshot.id)
        return snapshot.id

    def plain_checkpoint(self) -> None:
        for words in (["add", "."], ["commit", "-qm", "Checkpoint"]):
            git(self.root, f"--git-dir={self.plain}", "--work-tree=.", *words)

    def first(self) -> tuple[float, float]:
        for folder in (self.places.store, self.plain):
            shutil.rmtree(folder, ignore_errors=True)
        self.store = Store(self.places)
        ours = cpu(self.store.open) + cpu(lambda: self.checkpoint([]))
        return ours, cpu(lambda: git(self.root, "init", "-q", "--bare", str(self.plain))) + cpu(self.plain_checkpoint)

    def next(self) -> tuple[float, float]:
        hints = self.edit()
        return cpu(lambda: self.checkpoint(hints)), cpu(self.plain_checkpoint)

    def restore(self) -> tuple[float, float]:
        """The preview with its diff, then the restore with its undo point."""
        target = self.store.snapshot()
        self.edit()
        theirs = cpu(lambda: git(self.root, "stash", "create"))
        ours = cpu(lambda: self.store.apply(self.store.plan(target.id)))
        assert self.store.snapshot().tree == target.tree
        return ours, theirs


def compare(title: str, rival: str, bar: float, measure: Callable[[], tuple[float, float]], rounds: int) -> bool:
    ours, theirs = map(statistics.median, zip(*(measure() for _ in range(rounds)), strict=True))
    met = ours <= bar * theirs
    print(f"  {title:<22}{ours * 1000:7.0f} ms   {rival:<20}{theirs * 1000:7.0f} ms", end="   ")
    print(f"ratio {ours / theirs:.2f}, bar {bar:.2f}: {'met' if met else 'MISSED'}", flush=True)
    return met


def main() -> int:
    import git as _  # noqa: F401  (a running engine has paid for this import already)

    results = []
    for size in [int(word) for word in sys.argv[1:]] or [5_000, 50_000]:
        with tempfile.TemporaryDirectory() as folder:
            os.environ.update(HOME=folder, XDG_CONFIG_HOME=folder, GIT_CONFIG_NOSYSTEM="1")
            project = Project(Path(folder), size)
            print(f"{size:,} files")
            results += [
                compare("first checkpoint", "git add && commit", 1 / 3, project.first, FIRST_ROUNDS),
                compare("after a 3-file edit", "git add && commit", 1.25, project.next, ROUNDS),
            ]
            git(project.root, "commit", "-qam", "Edits")  # so that the stash, too, has three files to save
            results.append(compare("restore", "git stash create", 3, project.restore, ROUNDS))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
