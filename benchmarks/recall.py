"""Recall among 50,000 patterns against 5,000, side by side: `python -m benchmarks.recall`.

Figures are CPU time, so that a busy machine moves them little. The two memories take turns.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

from supervisor.engine.engine import Engine
from supervisor.events import CallFinished, Check, Failure
from supervisor.memory import wording
from supervisor.memory.model import Pattern, Solution, pattern_id
from supervisor.memory.store import Memory
from supervisor.places import Places

SIZES, ROUNDS, BAR = (5_000, 50_000), 300, 3.0
FORMS = (
    "TypeError: Cannot read properties of undefined (reading '{}') in {} {} {}",
    "AttributeError: '{}' object has no attribute '{}' while loading {} {}",
    "ValueError: invalid {} for {} with {} in {}",
    "error: Argument to {} of {} has incompatible type {}; expected {}",
)
_letters = random.Random(0)
WORDS = ["".join(_letters.choices("aeioubcdfglmnprst", k=7)) for _ in range(5000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))  # a few names are in many errors


def pattern(test: str, message: str) -> Pattern:
    signature = f"{test} {message.partition(':')[0]}"
    return Pattern(pattern_id(signature), signature, message, test, seen=1, last_seen=time.time())


class Project:
    def __init__(self, folder: Path, size: int) -> None:
        subprocess.run(["git", "init", "-q", str(folder)], check=True)
        self.random, self.memory = random.Random(size), Memory(Places(folder))
        self.known = [self.made_up() for _ in range(size)]
        with self.memory.writing():
            for known in self.known:
                self.memory.solve(known, Solution(True, time.time(), "agent", "Check it first"))
                self.memory.save(known)
        self.engine = Engine(Places(folder), resident=False)
        self.engine.start()
        self.near_found = 0

    def made_up(self) -> Pattern:
        words = self.random.choices(WORDS, cum_weights=ZIPF, k=5)
        test = f"tests/test_{words[4]}.py::test_{self.random.getrandbits(40):x}"
        return pattern(test, self.random.choice(FORMS).format(*words))

    def exact(self) -> None:
        found = self.memory.same(self.random.choice(self.known))
        assert found and wording.about(self.memory, found, near=True)[0]

    def near(self) -> None:
        """A known message from another test, with one word misspelt."""
        known = self.random.choice(self.known)
        found = self.memory.similar(pattern(self.made_up().failure, known.message + "s"))
        self.near_found += known.message in [other.message for other in found[:3]]

    def step(self) -> None:
        """All that a new failure costs the engine's thread, once the pane is drawn."""
        new = self.made_up()
        check = Check("test", "fail", failures=(Failure(new.failure, new.how, new.message),))
        self.engine.workspace.record(CallFinished(call_id=new.id, tool="Bash", session="one", deeds=(check,)))
        self.engine.learner.run()

    def idle(self) -> None:
        self.engine.learner.run()


def cpu(action: Callable[[], None]) -> float:
    start = time.process_time()
    action()
    return time.process_time() - start


def main() -> int:
    cases = {"exact": "the same error", "near": "a near match", "step": "learn and recall", "idle": "an idle step"}
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=scratch, XDG_CONFIG_HOME=scratch)
        projects = [Project(Path(scratch, str(size)), size) for size in SIZES]
        for method, title in cases.items():
            rounds = [[cpu(getattr(project, method)) for project in projects] for _ in range(ROUNDS)]
            small, large = map(statistics.median, zip(*rounds, strict=True))
            missed |= large / small > BAR
            times = f"{small * 1000:6.2f} ms among {SIZES[0]:,}, {large * 1000:6.2f} ms among {SIZES[1]:,}"
            print(f"{title:17}{times}: {large / small:.2f}x (bar {BAR:g}x)")
        for size, project in zip(SIZES, projects, strict=True):
            print(f"among {size:,}, the misspelt error was in the first three {project.near_found} times of {ROUNDS}")
            project.engine.close()
            project.memory.close()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
