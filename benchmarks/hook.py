"""The installed hook against `python -c pass`, whole process, side by side: `python -m benchmarks.hook`.

Both are started by `sh -c`, as an agent starts a hook. Figures are medians of wall time, and the rivals take turns.
"""

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from supervisor.agents.hooks import settings
from tests.support.agent import SHOP, Agent, bad
from tests.support.cli import Headless, as_json
from tests.support.git import make_repo, write

ROUNDS, BAR = 30, 2.0
PAUSE = 0.05  # a model takes far longer between two calls
BARE = f"{shlex.quote(sys.executable)} -c pass"


def timed(command: str, root: Path, payload: dict[str, object]) -> float:
    time.sleep(PAUSE)
    start = time.perf_counter()
    subprocess.run(command, shell=True, cwd=root, input=json.dumps(payload).encode(), capture_output=True, check=True)
    return time.perf_counter() - start


def measure(agent: Agent, title: str) -> bool:
    cart = str(agent.root / "shop/cart.py")
    calls = {
        "Read": ("Read", {"file_path": cart}),
        "Edit": ("Edit", {"file_path": cart, "old_string": "a", "new_string": "b"}),
        "git status": ("Bash", {"command": "git status"}),
        "pytest": ("Bash", {"command": "pytest -q"}),
    }
    common = {"session_id": agent.session, "transcript_path": str(agent.log), "cwd": str(agent.root)}
    times: dict[str, list[float]] = {}
    for number in range(ROUNDS):
        for name, (tool, given) in calls.items():
            call = {**common, "tool_name": tool, "tool_input": given, "tool_use_id": f"{title}-{name}-{number}"}
            for moment, event in (("before", "PreToolUse"), ("after", "PostToolUse")):
                if (moment, name) == ("after", "Edit"):
                    write(agent.root, {"shop/cart.py": bad(number)})
                took = timed(settings.command("claude-code"), agent.root, {**call, "hook_event_name": event})
                times.setdefault(f"{moment} {name}", []).append(took)
            times.setdefault("bare", []).append(timed(BARE, agent.root, call))
    bare, met = statistics.median(times.pop("bare")), True
    print(f"{title}: python -c pass takes {bare * 1000:.1f} ms")
    for name, samples in times.items():
        median, slow = statistics.median(samples), statistics.quantiles(samples, n=20)[-1]
        saves = "pytest" in name and title != "no supervisor"
        met &= saves or median / bare <= BAR
        bar = "no bar: it takes a checkpoint" if saves else f"bar {BAR}"
        print(f"  {name:18}{median * 1000:6.1f} ms (95%: {slow * 1000:5.1f}){median / bare:6.2f}x  {bar}")
    return met


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HOME"] = folder
        agent = Agent(make_repo(Path(folder, "shop"), SHOP), Path(folder)).prompt()
        met = measure(agent, "no supervisor")
        with Headless(agent.root):
            met &= measure(agent, "supervisor running")
            if not as_json(agent.root, "status")["hooks"]:
                sys.exit("the hooks never reached the supervisor")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
