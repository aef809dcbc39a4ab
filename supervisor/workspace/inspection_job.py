"""One analysis of the files, and the process that does a large one: `python -m supervisor.workspace.inspection_job`.

A parser keeps Python to itself while it runs, so on a thread it would still keep the hooks waiting.
"""

import contextlib
import os
import subprocess
import sys
import threading
from concurrent.futures import Future

import msgspec

from supervisor.errors import Refused, SupervisorError
from supervisor.events import Finding
from supervisor.paths import is_code
from supervisor.places import Places
from supervisor.records.codec import decode, encode
from supervisor.tree.store import Store
from supervisor.workspace.versions import read_versions, readable

MAX_FILES = 500
MAX_FINDINGS = 200

Findings = tuple[Finding, ...]


class Comparison(msgspec.Struct, frozen=True):
    base: str
    rules: tuple[str, ...]
    paths: tuple[str, ...]


class InspectionJob(msgspec.Struct, frozen=True):
    current: str
    comparisons: tuple[Comparison, ...]
    unread: Findings
    size: int  # in bytes

    def run(self, store: Store) -> Findings:
        from supervisor.analysis.inspection import inspect

        found = {finding.id: finding for finding in self.unread}
        for one in self.comparisons:
            files = read_versions(store, one.base, self.current, one.paths)
            found |= {finding.id: finding for finding in inspect(files, one.rules)}
        return tuple(sorted(found.values(), key=lambda finding: not finding.certain))[:MAX_FINDINGS]


def plan_job(store: Store, bases: dict[str, tuple[str, ...]], current: str) -> InspectionJob:
    """`bases` are the snapshots to compare with, and the rules for each."""
    comparisons, unread, size = [], [], 0
    for base, rules in bases.items():
        changed = store.changed_paths(base, current) if base and base != current else []
        paths = sorted(changed, key=lambda path: not is_code(path))[:MAX_FILES]
        fitting = readable(store, base, current, paths)
        comparisons.append(Comparison(base, rules, tuple(fitting)))
        size += sum(fitting.values())
        too_large = (path for path in paths if path not in fitting and is_code(path))
        unread += [Finding("unread", path, "not read: it is too large", certain=False) for path in too_large]
        if len(changed) > MAX_FILES:
            unread.append(Finding("unread", "", f"only {MAX_FILES} of {len(changed)} files were read", certain=False))
    return InspectionJob(current, tuple(comparisons), tuple(unread), size)


class InspectionProcess:
    """Started when first needed. It does one job at a time, and remembers what it found in each file."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._child: subprocess.Popen[bytes] | None = None

    def start(self, job: InspectionJob) -> Future[Findings]:
        if self._child is None or self._child.poll() is not None:
            self.close()
            words, pipe = [sys.executable, "-P", "-m", __name__, self._places.root], subprocess.PIPE
            try:
                self._child = subprocess.Popen(
                    words, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, cwd="/", start_new_session=True
                )
            except OSError as error:
                raise Refused(f"cannot start the analysis: {error.strerror}") from None
        future: Future[Findings] = Future()
        threading.Thread(target=_ask, args=(self._child, job, future), name="analysis", daemon=True).start()
        return future

    def close(self) -> None:
        if self._child:
            with contextlib.suppress(OSError, ValueError), self._child:
                self._child.kill()
            self._child = None


def _ask(child: subprocess.Popen[bytes], job: InspectionJob, future: Future[Findings]) -> None:
    assert child.stdin and child.stdout
    try:
        child.stdin.write(encode(job) + b"\n")
        child.stdin.flush()
        answer: Findings | str = decode(child.stdout.readline(), msgspec.json.Decoder(Findings | str))
    except (OSError, ValueError):
        answer = "the analysis of the changed files stopped"
    if isinstance(answer, str):
        future.set_exception(Refused(answer))
    else:
        future.set_result(answer)


def main() -> None:
    os.nice(10)
    store, decoder = Store(Places(sys.argv[1])), msgspec.json.Decoder(InspectionJob)
    for line in sys.stdin.buffer:
        try:
            answer: Findings | str = decode(line, decoder).run(store)
        except SupervisorError as error:
            answer = error.cause
        sys.stdout.buffer.write(encode(answer) + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
