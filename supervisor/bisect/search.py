"""The search: controls, then the step, then the hunks, then the runs that confirm them."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache

from supervisor.bisect import minimise, ranking
from supervisor.bisect.case import LAST_COMMIT, Case, Saved, Start
from supervisor.bisect.command import Command
from supervisor.bisect.isolation import Isolation
from supervisor.bisect.narrowing import narrowed
from supervisor.bisect.passing import Showing, holds_test, seen_in
from supervisor.bisect.reports import MOST_RUNS, MOST_SECONDS, Conclusion, FirstFailing, Place, Progress, Result
from supervisor.bisect.runner import Run, Runner
from supervisor.bisect.scratch import Scratch, Swaps
from supervisor.errors import Refused
from supervisor.events import Failure
from supervisor.outgoing import shareable
from supervisor.places import Places
from supervisor.rules.activity import short_id
from supervisor.rules.covers import same_failure
from supervisor.text import count, duration, one_line
from supervisor.tree import hunks
from supervisor.tree.comparisons import Comparisons
from supervisor.tree.hunks import FileHunks, Hunk

SHORTEST_LIMIT, SLOWER = 30.0, 3  # a run may take three times as long as the first, and at least this many seconds
REPEATS = 3  # how often the failure, and then its absence, must be seen
CONFIRMING = 2 * (REPEATS - 1)
IN_STEP, IN_ANSWER = 60.0, 60.0  # how much more suspect these hunks are
MOST_SHOWN = 12  # lines of a hunk; hunks of an unfinished search
_CHANCE = "Checking that it is not chance"

History = list[tuple[Saved, list[FileHunks]]]  # each state, and how it differs from the one before


class _Over(Exception):
    def __init__(self, result: Result, why: str, output: str = "") -> None:
        self.result, self.why, self.output = result, why, output


def without_running(case: Case) -> Conclusion | None:
    if case.starts:
        return None
    if case.seen_passing:
        return Conclusion(
            "cannot-reproduce", "No files were saved while this check passed, so there is nothing to compare."
        )
    return Conclusion("never-passed", "This test has never passed, so no edit broke it.")


class Search:
    """`tick` is called often, and raises to stop the search."""

    def __init__(
        self,
        case: Case,
        folder: str,
        isolation: Isolation,
        report: Callable[[Progress], None],
        tick: Callable[[], None],
    ) -> None:
        self._case, self._report, self._tick = case, report, tick
        self._places = Places(case.root)
        self._scratch = Scratch(self._places, folder, isolation, tick)
        self._runner = Runner(case, self._scratch, tick)
        self._failures: Sequence[Failure] = case.failures
        self._command = narrowed(case.command, case.failures, case.root)
        self._runs, self._deadline = 0, 0.0
        self._limits: dict[Command, float] = {}
        self._files: list[FileHunks] = []  # from the files that pass to those of now
        self._step: FirstFailing | None = None
        self._step_is_found = False
        self._best: frozenset[str] = frozenset()
        self._failing_now: set[str] | None = None  # under the whole command
        self._unaffected: set[str] = set()  # of those, the ones that the answer leaves

    def conclusion(self) -> Conclusion:
        self._report(Progress("Copying the files"))
        starts = self._read_store()
        self._deadline = time.monotonic() + MOST_SECONDS
        try:
            output = self._fails_now().output
            start, self._files, history = self._passing_start(starts)
            weights = ranking.weights(self._files, self._failures, output)
            in_step = ranking.made_by(self._find_step(history, output), self._files)
            for hunk in in_step:
                weights[hunk] *= IN_STEP
            try:
                answer = self._fewest(weights, self._passes)
            except _Over:
                self._rule_out_chance(self._best)  # a flaky test is the likeliest way to use up the runs
                raise
            self._rule_out_chance(answer)
            # Chance tends to give scattered answers, so those need more proof.
            if (len(answer) > 1 or not answer <= in_step) and self._runs <= MOST_RUNS - CONFIRMING:
                self._rule_out_chance(answer)
            answer = self._confirmed(answer, weights)
        except _Over as over:
            suspects = (
                self._places_of(self._best) if over.result == "step-only" and len(self._best) <= MOST_SHOWN else ()
            )
            step = self._step if over.result == "step-only" else None
            shown = shareable(over.output.rstrip())[-1500:]
            return Conclusion(
                over.result, over.why, self._runs, step, suspects=suspects, failures=tuple(self._failures), output=shown
            )
        these = "this hunk" if len(answer) == 1 else f"these {len(answer)} hunks"
        rest = sum(len(file.hunks) for file in self._files) - len(answer)
        why = f"Reverting {these} makes it pass" + (f", and keeps the {count(rest, 'other')}." if rest else ".")
        if self._unaffected:
            why += f" That does not end {count(len(self._unaffected), 'other failure')}."
        since = "" if start.saved.id == LAST_COMMIT else start.saved.id
        return Conclusion(
            "found", why, self._runs, self._step, self._places_of(answer), since=since, failures=tuple(self._failures)
        )

    def _read_store(self) -> list[tuple[Start, list[FileHunks], History]]:
        """All of it, before the first run, since the store's gc may drop steps meanwhile."""
        comparisons, now = Comparisons(self._places), self._case.now
        known: dict[tuple[str, str], list[FileHunks]] = {}

        def between(before: Saved, after: Saved) -> list[FileHunks]:
            self._tick()
            if (pair := (before.snapshot, after.snapshot)) not in known:
                known[pair] = comparisons.between(*pair)
            return known[pair]

        starts = []
        for start in self._case.starts:
            history: History = []
            for saved in start.later:
                with suppress(Refused):
                    history.append((saved, between(history[-1][0] if history else start.saved, saved)))
            with suppress(Refused):
                if not history or history[-1][0] != start.later[-1]:
                    history.append((now, between(history[-1][0] if history else start.saved, now)))
                starts.append((start, between(start.saved, now), history))
        if not starts:
            raise Refused("the store no longer has the files from before the failure")
        self._scratch.fill(now.snapshot, {file.path for files in known.values() for file in files})
        return starts

    def _fails_now(self) -> Run:
        """The first control. A test may need the others to fail, so the whole command gets a try too."""
        runs = []
        for command in dict.fromkeys((self._command, self._case.command)):
            self._command = command
            runs.append(run := self._run("Checking that it fails now", {}))
            if again := [f for f in self._failures if any(same_failure(f, other) for other in run.check.failures)]:
                self._failures = again
                return run
        if self._seen(run, {}) != {"pass"}:
            how = one_line(run.check.failures[0].message if run.check.failures else run.check.summary, 120)
            why = "In the copy, the check does not fail as it did in the log" + (f": {how}" if how else ".")
            raise _Over("cannot-reproduce", why, run.output)
        for _ in range(REPEATS):
            if "fail" in self._seen(self._run("Checking that it fails now", {}), {}):
                raise _flaky()
        raise _Over("cannot-reproduce", "The check passes on a copy of the files as they are now.")

    def _passing_start(
        self, starts: list[tuple[Start, list[FileHunks], History]]
    ) -> tuple[Start, list[FileHunks], History]:
        """The second control. It also proves that the copy's code runs, and not the real tree's."""
        tried = []
        for found in starts:
            swaps, doing = _before(found[1]), f"Checking that it passes on {short_id(found[0].saved.id)}"
            run = self._run(doing, swaps)
            if len(self._failures) > 1 and not self._seen(run, swaps) & {"pass", "fail"}:
                self._keep_to(self._failures[:1])  # one missing test can keep the others from running
                run = self._run(doing, swaps)
            if passing := [f for f in self._failures if self._seen(run, swaps, [f]) == {"pass"}]:
                self._keep_to(passing)
                return found
            tried.append((swaps, doing, run))
        swaps, doing, run = tried[0]
        seen = {one for swaps, _, run in tried for one in self._seen(run, swaps, self._failures[:1])}
        for _ in range(REPEATS if "fail" in seen else 0):
            if self._seen(self._run(doing, swaps), swaps) == {"pass"}:
                raise _flaky()
        if seen == {"absent"} or (not self._case.seen_passing and seen != {"unresolved"}):
            raise _Over("never-passed", "This test passes on none of the earlier files, so no saved edit broke it.")
        why = (
            f"It does not pass on {short_id(starts[0][0].saved.id)} either. The cause may lie outside the saved files."
        )
        raise _Over("cannot-reproduce", why, run.output)

    def _keep_to(self, failures: Sequence[Failure]) -> None:
        if self._command != self._case.command and len(failures) < len(self._failures):
            limit, self._command = self._limits[self._command], narrowed(self._case.command, failures, self._case.root)
            self._limits[self._command] = limit
        self._failures = failures

    def _find_step(self, history: History, output: str) -> list[FileHunks]:
        def fails(at: int) -> bool | None:
            swaps = _before(self._files) | {file.path: file.after for _, files in history[: at + 1] for file in files}
            seen = self._seen(self._run(f"Trying {short_id(history[at][0].id)}", swaps), swaps)
            return True if "fail" in seen else False if seen == {"pass"} else None

        # Until the step is found, the last of the range is all that is known to fail.
        self._step = _first_failing(*history[-1])
        suspicion = [sum(ranking.weights(files, self._failures, output).values()) for _, files in history]
        saved, files = history[minimise.first_failing(suspicion, fails)]
        self._step = _first_failing(saved, files)
        self._step_is_found = True
        self._report(Progress("Found where it began", self._runs, self._step))
        return files

    def _fewest(self, weights: dict[str, float], passes: Callable[[Swaps, str], bool]) -> frozenset[str]:
        ids = list(weights)
        self._best = frozenset(ids)

        def tried(numbers: frozenset[int]) -> bool:
            if self._runs >= MOST_RUNS - CONFIRMING:
                raise _Over("step-only", f"It stopped at {self._runs} runs, before it had the fewest hunks.")
            doing = f"Reverting {len(numbers)} of {count(len(ids), 'hunk')}"
            return passes(hunks.without(self._files, [ids[n] for n in numbers]), doing)

        for numbers in minimise.fewest(list(weights.values()), cache(tried)):
            self._best = frozenset(ids[n] for n in numbers)
        return self._best

    def _passes(self, swaps: Swaps, doing: str) -> bool:
        return self._seen(self._run(doing, swaps), swaps) == {"pass"}

    def _rule_out_chance(self, answer: frozenset[str]) -> None:
        """Twice in a row, since a test that fails every other time would pass a strict alternation."""
        for _ in range(REPEATS - 1):
            if "pass" in self._seen(self._run(_CHANCE, {}), {}):
                raise _flaky()
        if not all(self._passes(hunks.without(self._files, answer), _CHANCE) for _ in range(REPEATS - 2)):
            raise _flaky()

    def _confirmed(self, answer: frozenset[str], weights: dict[str, float]) -> frozenset[str]:
        swaps = hunks.without(self._files, answer)
        run = self._run("Confirming with the whole command", swaps, whole=True)
        if not (broken := self._broken_in(run, swaps)):
            return answer
        own = {failure.id for failure in self._failures}
        if broken <= own and (not self._passes(swaps, _CHANCE) or self._passes_whole(swaps, _CHANCE)):
            raise _flaky()
        if wider := self._widened(answer, weights):
            return wider
        self._best = frozenset()
        why = f"The fewest hunks that make it pass leave {one_line(min(broken), 100)} failing."
        raise _Over("step-only", f"{why} The fault may lie inside a larger change.")

    def _widened(self, answer: frozenset[str], weights: dict[str, float]) -> frozenset[str] | None:
        """Inside a refactoring, the fewest hunks that mend one test break others. So the whole command judges."""
        try:
            run = self._run(
                "Trying the whole command on the earlier files", earlier := _before(self._files), whole=True
            )
            if "fail" in self._seen(run, earlier):
                raise _Over("cannot-reproduce", "With the other tests, it fails on the earlier files too.", run.output)
            if self._broken_in(run, earlier):
                return None
            wider = {hunk: weight * (IN_ANSWER if hunk in answer else 1) for hunk, weight in weights.items()}
            answer = self._fewest(wider, self._passes_whole)
            if not self._passes_whole(hunks.without(self._files, answer), "Confirming with the whole command"):
                raise _flaky()
        except _Over as over:
            if over.result != "step-only":
                raise
            return None
        return answer

    def _passes_whole(self, swaps: Swaps, doing: str) -> bool:
        return not self._broken_in(self._run(doing, swaps, whole=True), swaps)

    def _broken_in(self, run: Run, swaps: Swaps) -> set[str]:
        """The failures that the reversal should have ended, and those that it brought."""
        own, failing = {failure.id for failure in self._failures}, {failure.id for failure in run.check.failures}
        if run.check.outcome not in ("pass", "fail") or "absent" in self._seen(run, swaps):
            return own
        known = self._failing_now or {failure.id for failure in self._case.check.failures}
        if failing - known and self._failing_now is None:
            # The log may not show them all, and some fail only here, as with no network.
            now = self._run("Running the whole command on the files as they are", {}, whole=True)
            known = self._failing_now = {failure.id for failure in now.check.failures}
        self._unaffected = failing & known - own
        return failing & own | failing - known

    def _run(self, doing: str, swaps: Swaps, *, whole: bool = False) -> Run:
        command, left = self._case.command if whole else self._command, self._deadline - time.monotonic()
        if left <= 0 or self._runs >= MOST_RUNS:
            raise self._out_of_budget()
        self._runs += 1
        self._report(Progress(doing, self._runs, self._step if self._step_is_found else None))
        limit = min(self._limits.get(command, left), left)
        run = self._runner.run(command, swaps, limit, naming=command == self._command)
        if run.seconds >= left:
            raise self._out_of_budget()
        self._limits.setdefault(command, max(SLOWER * run.seconds, SHORTEST_LIMIT))
        return run

    def _out_of_budget(self) -> _Over:
        spent = count(MOST_RUNS, "run") if time.monotonic() < self._deadline else duration(MOST_SECONDS)
        if self._step is None:
            return _Over("cannot-reproduce", f"The check is too slow to search with: it stopped after {spent}.")
        early = "" if self._step_is_found else " The failure may have begun earlier."
        return _Over("step-only", f"It stopped after {spent}, before any hunks were confirmed.{early}")

    def _seen(self, run: Run, swaps: Swaps, failures: Sequence[Failure] = ()) -> set[Showing]:
        def now(paths: Collection[str]) -> dict[str, bytes]:
            return {path: content.data for path in paths if (content := self._scratch.now(path))}

        def then(paths: Collection[str]) -> dict[str, bytes]:
            return {path: content.data for path in paths if (content := swaps[path])}

        found: set[Showing] = set()
        for failure in failures or self._failures:
            seen = seen_in(run.check, failure, self._case.check)
            unnamed_pass = seen == "pass" and failure.id not in run.check.passed
            found.add("absent" if unnamed_pass and not holds_test(failure, swaps, now, then) else seen)
        return found

    def _places_of(self, ids: Collection[str]) -> tuple[Place, ...]:
        return tuple(_place(file, hunk) for file in self._files for hunk in file.hunks if hunk.id in ids)


def _flaky() -> _Over:
    return _Over("flaky", "The check both passes and fails on the same files, so no edit can be blamed.")


def _before(files: list[FileHunks]) -> dict[str, hunks.Content | None]:
    return {file.path: file.before for file in files}


def _first_failing(saved: Saved, files: list[FileHunks]) -> FirstFailing:
    return FirstFailing(saved.id, one_line(shareable(saved.words), 200), tuple(file.path for file in files))


def _place(file: FileHunks, hunk: Hunk) -> Place:
    changes = []
    for sign, side, lines in (("-", file.before, hunk.old), ("+", file.after, hunk.new)):
        shown = hunks.lines_of(side.data)[lines.start : lines.stop] if side else []
        changes += [sign + line[:300].decode(errors="replace").rstrip() for line in shown[: MOST_SHOWN // 2]]
        changes += [f" … {count(len(shown) - MOST_SHOWN // 2, 'more line')}"] if shown[MOST_SHOWN // 2 :] else []
    return Place(hunk.id, hunk.path, hunk.line, tuple(changes) or (f" ({hunk.kind})",))
