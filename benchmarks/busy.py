"""Hooks beside a large analysis, and memory beside a large data set: `python -m benchmarks.busy`."""

import os
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.hook import timed
from supervisor.agents.hooks import settings
from tests.support.agent import SHOP, Agent
from tests.support.cli import Headless, as_json, supervisor, until
from tests.support.git import make_repo, write

HOOK_BAR, MEMORY_BAR = 2.0, 200
CODE_MB, DATA_MB, PART_MB = 10, 5000, 16


def hook_times(agent: Agent, goes_on: Callable[[int], bool]) -> list[float]:
    cart = str(agent.root / "shop/cart.py")
    common = {"session_id": agent.session, "transcript_path": str(agent.log), "cwd": str(agent.root)}
    edit = {"tool_name": "Edit", "tool_input": {"file_path": cart, "old_string": "a", "new_string": "b"}}
    times: list[float] = []
    while goes_on(len(times)):
        payload = {**common, **edit, "hook_event_name": "PreToolUse", "tool_use_id": str(time.time_ns())}
        times.append(timed(settings.command("claude-code"), agent.root, payload))
    return times


def slow_end(times: list[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def family(process: int) -> list[int]:
    try:
        children = [
            int(child)
            for file in Path(f"/proc/{process}/task").glob("*/children")
            for child in file.read_text().split()
        ]
    except OSError:
        children = []
    return [process, *children]


def is_analysing(process: int) -> bool:
    try:
        return any(b") R" in Path(f"/proc/{child}/stat").read_bytes() for child in family(process)[1:])
    except OSError:
        return True  # a git process has just ended


def beside_generated_code(agent: Agent, engine: Headless) -> bool:
    idle = slow_end(hook_times(agent, lambda done: done < 100))
    staged = agent.root.with_name("generated")
    body = "".join(f"def f{number}(a):\n    return a + {number}\n" for number in range(5000))
    write(staged, {f"m{n}.py": f"# {n}\n{body}" for n in range(CODE_MB * 10**6 // len(body) + 1)})
    staged.rename(agent.root / "generated")
    busy = hook_times(agent, lambda done: done < 20 or is_analysing(engine.process.pid))
    ratio = slow_end(busy) / idle
    figures = f"{slow_end(busy) * 1000:.1f} ms against {idle * 1000:.1f} ms idle, over {len(busy)} hooks"
    print(
        f"a hook while {CODE_MB} MB of code is analysed, 95th percentile: {figures}; ratio {ratio:.2f}, bar {HOOK_BAR}"
    )
    return ratio <= HOOK_BAR


def beside_data(agent: Agent, engine: Headless) -> bool:
    staged = agent.root.with_name("data")
    staged.mkdir()
    for number in range(DATA_MB // PART_MB + 1):
        with open(staged / f"part{number}.bin", "wb") as file:
            file.write(b"\0" + os.urandom(100))
            file.truncate(PART_MB * 10**6)
    staged.rename(agent.root / "data")
    during = hook_times(agent, lambda done: done < 60)
    supervisor(agent.root, "checkpoint")
    until(lambda: not as_json(agent.root, "status")["warnings"], 600)
    peak = int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{engine.process.pid}/status").read_text())[0]) // 1024
    print(f"beside {DATA_MB / 1000:g} GB of new data: peak memory {peak} MB, bar {MEMORY_BAR}")
    print(f"a hook meanwhile, 95th percentile: {slow_end(during) * 1000:.1f} ms")
    return peak <= MEMORY_BAR


def main() -> int:
    met = True
    for measure in (beside_generated_code, beside_data):
        with tempfile.TemporaryDirectory() as folder:
            if measure is beside_data and shutil.disk_usage(folder).free < 2.5 * DATA_MB * 10**6:
                sys.exit(f"the data set needs {2.5 * DATA_MB / 1000:g} GB of free disk")
            os.environ["HOME"] = folder
            agent = Agent(make_repo(Path(folder, "shop"), SHOP), Path(folder))
            with Headless(agent.root) as engine:
                agent.prompt()
                engine.wait_for("prompt")
                met &= measure(agent, engine)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
