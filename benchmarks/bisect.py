"""The search for a breaking edit, beside `git bisect run`: `python -m benchmarks.bisect [--ignored-mb N]`.

A generated project gets 20 steps of 6 hunks each, and one hunk is wrong. Git gets each step as a commit. With
`--ignored-mb`, it times the making of the scratch copy beside that much of ignored files, and `cp -a` of the same.
"""

import argparse
import os
import random
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from supervisor.bisect.isolation import find_isolation, why_not
from supervisor.bisect.job import Job
from tests.bisect.work import UNITTEST, Work
from tests.support.git import git, write

MODULES, FUNCTIONS, CASES = 20, 6, 5
TESTS = f"""import importlib, unittest


class Parts(unittest.TestCase):
    def test_all(self):
        modules = [importlib.import_module(f"part{{m}}") for m in range({MODULES})]
        values = [getattr(module, f"f{{n}}")() for module in modules for n in range({FUNCTIONS})]
        self.assertEqual(sum(values), {MODULES * sum(range(FUNCTIONS))})
"""


def module(value):
    return "".join(f"def f{n}():\n    return {value(n)}\n\n\n" for n in range(FUNCTIONS))


def broken_project(folder, seed):
    """The failure names neither file nor function, so the rank cannot help."""
    step, wrong = random.Random(seed).randrange(MODULES), seed % FUNCTIONS
    files = {f"part{m}.py": module(str) for m in range(MODULES)}
    files |= {"test_parts.py": TESTS, ".gitignore": "__pycache__/\nnode_modules/\n"}
    work = Work(folder, Path.home(), files, UNITTEST).begin()
    for m in range(MODULES):
        work.agent.writes(f"part{m}.py", module(lambda n, m=m: f"{n} + {int((m, n) == (step, wrong))}"))
        git(work.root, "commit", "-qam", f"Step {m}")
    work.check()
    case = work.commands.bisect_case()
    work.stop()
    return work, case, (f"part{step}.py", 4 * wrong + 2)


def timed(action):
    began = time.monotonic()
    return action(), time.monotonic() - began


def beside_git(folder):
    rows = []
    for seed in range(CASES):
        work, case, fault = broken_project(folder / str(seed), seed)
        found, ours = timed(lambda case=case: Job(case, find_isolation()).wait(lambda _: None))
        git(work.root, "bisect", "start", "HEAD", f"HEAD~{MODULES}")
        words = shlex.split(UNITTEST.replace(" -S", " -S -B"))
        said, theirs = timed(lambda root=work.root, words=words: git(root, "bisect", "run", *words))
        named = git(work.root, "show", "-U0", "refs/bisect/bad").count("\n@@")
        exact = [(hunk.path, hunk.line) for hunk in found.hunks] == [fault]
        rows.append((exact, found.runs, len(found.hunks), ours, said.count("running "), named, theirs))
    runs, hunks, ours, git_runs, git_hunks, theirs = map(statistics.median, list(zip(*rows, strict=True))[1:])
    print(f"{MODULES * FUNCTIONS} hunks, medians of {CASES} cases; exact in {sum(row[0] for row in rows)}")
    print(f"supervisor bisect  {runs} runs, names {hunks} hunk, {ours:.2f} s ({ours / theirs:.1f}x git's)")
    print(f"git bisect run     {git_runs} runs, names {git_hunks} hunks, {theirs:.2f} s")


def set_up_time(folder, megabytes):
    work, _, _ = broken_project(folder, 0)
    for package in range(megabytes):  # as installed packages are: many small files, and some large ones
        files = {f"{n}.js": os.urandom(4096).hex() for n in range(48)} | {"native.node": os.urandom(640 * 1024)}
        write(work.root / f"node_modules/{package}", files)
    case = work.start().commands.bisect_case()
    work.stop()
    _, plain = timed(lambda: subprocess.run(["cp", "-a", work.root, folder / "plain"], check=True))
    print(f"{megabytes} MB in {49 * megabytes:,} ignored files; cp -a takes {plain:.2f} s")
    for kind in ("namespace", "fence") if sys.platform == "linux" else ("fence",):
        if not why_not(kind, os.devnull):
            times = [time.monotonic()]
            found = Job(case, kind).wait(lambda _, times=times: times.append(time.monotonic()))
            took = times[2] - times[1]  # from "Copying the files" to the first run
            print(f"{kind:10} set-up {took:.2f} s ({took / plain:.2f}x cp's), {found.result}")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--ignored-mb", type=int)
    megabytes = parser.parse_args().ignored_mb
    with tempfile.TemporaryDirectory() as folder:
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=folder, PATH=path)
        set_up_time(Path(folder), megabytes) if megabytes else beside_git(Path(folder))


if __name__ == "__main__":
    main()
