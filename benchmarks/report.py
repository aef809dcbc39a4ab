"""`report --json` against a bare loop of `json.loads`: `python -m benchmarks.report [--quick] [LOG...]`.

Figures are the CPU time of whole processes, start-up included. Rivals take turns. `--quick` leaves out the 1 GB log,
and given logs are measured instead of generated ones.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from typing import NamedTuple

from benchmarks.long_log import write_log

ROUNDS = 5
REAL_BAR, GENERATED_BAR = 4, 5
BARE = """
import json, sys
for name in sys.argv[1:]:
    for line in open(name, "rb"):
        try:
            json.loads(line)
        except ValueError:
            pass
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float


def run(folder: str, *words: str) -> Run:
    with open(f"{folder}/output", "wb") as output:
        process = subprocess.Popen([sys.executable, *words], cwd=folder, env={"HOME": folder}, stdout=output)
        _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0
    return Run(used.ru_utime + used.ru_stime, used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def report(folder: str, logs: list[str], calls: int | None) -> Run:
    measured = run(folder, "-m", "supervisor", "report", "--json", *logs)
    with open(f"{folder}/output", "rb") as output:
        assert calls in (None, json.loads(output.readline())["tool_calls"])
    return measured


def say(title: str, figure: float, bar: float) -> bool:
    print(f"{title:<62}{figure:7.2f}, bar {bar:g}: {'met' if figure <= bar else 'MISSED'}", flush=True)
    return figure <= bar


def against_bare(folder: str, logs: list[str], calls: int | None = None) -> tuple[float, bool]:
    rounds = [(report(folder, logs, calls).seconds, run(folder, "-c", BARE, *logs).seconds) for _ in range(ROUNDS)]
    ours, bare = map(statistics.median, zip(*rounds, strict=True))
    size = sum(map(os.path.getsize, logs)) / 1e6
    return ours, say(
        f"{size:,.0f} MB: report {ours:.2f} s, json.loads {bare:.2f} s, ratio",
        ours / bare,
        REAL_BAR if calls is None else GENERATED_BAR,
    )


def main() -> int:
    given = [os.path.abspath(word) for word in sys.argv[1:] if word != "--quick"]
    with tempfile.TemporaryDirectory() as folder:
        if given:
            return 0 if against_bare(folder, given)[1] else 1
        log = f"{folder}/session.jsonl"
        small, met = against_bare(folder, [log], write_log(log, 100))
        if "--quick" not in sys.argv:
            large = report(folder, [log], write_log(log, 1000))
            met &= say(f"1 GB: report {large.seconds:.1f} s, against 100 MB", large.seconds / small, 11)
            met &= say("1 GB: peak memory in MB", large.megabytes, 200)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
