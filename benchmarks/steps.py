"""What a step costs in a small tree and in a large one: `python -m benchmarks.steps [SMALL LARGE]`.

Each round edits a file that is there. Figures are CPU time with child processes, and the bytes that the store grows by.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.checkpoints import Project, cpu
from supervisor.engine.engine import Engine
from supervisor.events import CallFinished, CallStarted

ROUNDS = 25
BAR = 2.0  # for the large tree against the small one


def measure(project: Project) -> dict[str, float]:
    engine = Engine(project.places)
    engine.start()
    engine.catch_up()
    rounds = [one_edit(project, engine, str(number)) for number in range(ROUNDS)]
    assert [len(step.paths) for step in engine.state.agent_steps.values()] == [1] * ROUNDS
    engine.close()
    return {name: statistics.median(one[name] for one in rounds) for name in rounds[0]}


def one_edit(project: Project, engine: Engine, call_id: str) -> dict[str, float]:
    """As the hook handler goes through it."""
    path, size = project.random.choice(project.paths), engine.workspace.store.size()
    paths, cwd = (str(path),), str(project.root)
    call = CallStarted(session="s", call_id=call_id, tool="Edit", action="edit", cwd=cwd, paths=paths)
    before = cpu(lambda: engine.safeguard.before(engine.enricher.started(call), time.time()))
    engine.checkpointer.steps.about_to_run(call)
    with path.open("a") as file:
        file.write(f"edit {call_id}\n")
    result = CallFinished(
        key=call_id, at=time.time(), session="s", call_id=call_id, tool="Edit", action="edit", cwd=cwd, paths=paths
    )
    look = cpu(lambda: engine.take_from_hook(result))
    step = cpu(engine.checkpointer.steps.settle)
    grown = engine.workspace.store.size() - size
    return {
        "hook waits, ms": before * 1000,
        "look, ms": look * 1000,
        "step, ms": step * 1000,
        "stored, KB": grown / 1000,
    }


def main() -> int:
    sizes, results = [int(word) for word in sys.argv[1:]] or [1_000, 20_000], []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            os.environ.update(HOME=folder, XDG_CONFIG_HOME=folder, GIT_CONFIG_NOSYSTEM="1")
            results.append(measure(Project(Path(folder), size)))
    print(f"  {'files':<16}{sizes[0]:>8,}{sizes[-1]:>8,}")
    ratios = {name: results[-1][name] / small for name, small in results[0].items()}
    for name, ratio in ratios.items():
        verdict = "met" if ratio <= BAR else "MISSED"
        print(
            f"  {name:<16}{results[0][name]:8.1f}{results[-1][name]:8.1f}   ratio {ratio:.2f}, bar {BAR:.2f}: {verdict}"
        )
    return 0 if max(ratios.values()) <= BAR else 1


if __name__ == "__main__":
    sys.exit(main())
