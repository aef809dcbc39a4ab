"""What one call's checks teach the error memory."""

import hashlib
import time
from typing import NamedTuple

from msgspec.structs import replace

from supervisor.checks.signatures import without_numbers
from supervisor.events import CallFinished, Check, Failure
from supervisor.masking import mask
from supervisor.memory import wording
from supervisor.memory.cases import by_error, without_case
from supervisor.memory.fix_evidence import Ending, FixEvidence
from supervisor.memory.model import FailedAttempt, Pattern, Solution, pattern_id
from supervisor.memory.sightings import Point, Sighting, Sightings
from supervisor.memory.store import Memory
from supervisor.memory.worth import is_minor
from supervisor.outgoing import masked
from supervisor.rules.covers import covers, is_unnamed, names_test, same_failure
from supervisor.rules.endings import Signs
from supervisor.rules.problems import BY_PROMPT
from supervisor.rules.queries import task_of
from supervisor.rules.state import Verdict
from supervisor.text import one_line, plain
from supervisor.workspace.workspace import Workspace

MAX_FAILURES = 50  # of one check: beyond that they share a cause
MAX_CASES = 50
MAX_FILES = 20
MAX_NEAR = 3  # the failures of one check for which near matches are sought


class Error(NamedTuple):
    """The cases of one test that fail in one way, and the attempt that this run of them was."""

    cases: list[Failure]
    attempt: FailedAttempt | None


class Lesson:
    """Git is asked first and the database written afterwards, so that other writers never wait for git."""

    def __init__(self, workspace: Workspace, memory: Memory, call: CallFinished) -> None:
        self._workspace, self._memory, self._call = workspace, memory, call
        self._sightings = Sightings(memory)
        self._evidence = FixEvidence(workspace)
        self._point = Point(workspace.journal.seq_of(call.key), call.tree, call.tree_after, _command(call))
        self._at = min(call.at, time.time()) if call.at > 0 else time.time()
        session = workspace.state.sessions.get(call.session)
        self._agent = one_line(mask(session.agent)) if session and session.agent else "agent"

    def learn(self, verdicts: list[Verdict]) -> list[Sighting]:
        """All or nothing, together with the position in the journal. Returns what failed."""
        failing = {failure.id for verdict in verdicts for failure in verdict.check.failures}
        failed = [verdict for verdict in verdicts if verdict.check.outcome == "fail"]
        errors = [self._errors(verdict) for verdict in failed]
        absent = [s for s in self._sightings.failing().values() if failing.isdisjoint(case.id for case in s.cases)]
        ended = [(sighting, *found) for sighting in absent if (found := self._ended(sighting, verdicts))]
        with self._memory.writing():
            for sighting, check, ending in ended:
                self._close(sighting, check, ending)
            seen = [s for pair in zip(failed, errors, strict=True) for s in self._failed(*pair)]
            self._sightings.learned(self._point.seq)
        return seen

    def _errors(self, verdict: Verdict) -> list[Error]:
        key, found = _digest(self._call.key), []
        for cases in by_error(verdict.check.failures)[:MAX_FAILURES]:
            tracks = [track for track in verdict.struck if any(same_failure(track.failure, case) for case in cases)]
            made = next((a for track in tracks for a in track.history if a.key == self._call.key), None)
            result = one_line(mask(cases[0].message))
            attempt = FailedAttempt(key, self._at, self._agent, "", result) if tracks else None
            if made and attempt:
                change = self._evidence.change(made.tree_before, made.tree, made.approach.edits)
                attempt = replace(attempt, text=one_line(mask(made.approach.words), 600), change=change)
            found.append(Error([masked(case) for case in cases[:MAX_CASES]], attempt))
        return found

    def _ended(self, sighting: Sighting, verdicts: list[Verdict]) -> tuple[Check, Ending] | None:
        for verdict in verdicts:
            if verdict.check.outcome != "pass" or not _covers(verdict.check, sighting):
                continue
            pattern = self._memory.find(sighting.pattern)
            tried = [attempt.change for attempt in self._memory.attempts(pattern, sighting.attempts)] if pattern else []
            back = verdict.back and not any(track.failure.id == sighting.failure.id for track in verdict.cleared)
            known = Signs(went_back=back, bent=verdict.bent)
            ending = self._evidence.ending(sighting, verdict.check, self._point, tried, known)
            return None if ending.why == "stashed" else (verdict.check, ending)
        return None

    def _close(self, sighting: Sighting, check: Check, ending: Ending) -> None:
        self._sightings.drop(sighting)
        pattern = self._memory.find(sighting.pattern)
        if pattern is None or ending.why in ("removed", "bent"):
            return
        if ending.why == "flaky":
            pattern.status, pattern.flaky = "flaky", True
        elif ending.why == "fixed":
            current, change = self._workspace.current, ending.change
            solution = Solution(
                verified=check.tool != BY_PROMPT,  # "works now" in a prompt may have been misread
                at=self._at,
                agent=self._agent,
                text=ending.words or wording.describe(change),
                steps=(one_line(mask(check.command or self._call.command), 1000),),
                change=change,
                tree=self._workspace.places.name,
                branch=plain(current.head.branch) if current else "",
            )
            pattern.minor = is_minor(pattern, sighting)
            self._memory.solve(pattern, solution)
            pattern.status = "solved"
        elif pattern.solution == "verified":
            pattern.status = "solved"
        elif ending.why == "unknown":
            pattern.status = "gone"
        if ending.why != "back":
            self._memory.clear_strikes(pattern)
        self._memory.save(pattern)
        if pattern.minor:
            self._memory.forget_minor()

    def _failed(self, verdict: Verdict, errors: list[Error]) -> list[Sighting]:
        check, known = verdict.check, self._sightings.failing()
        origin = masked(replace(check, failures=(), passed=(), skipped=()))
        seen: dict[str, Sighting] = {}
        for cases, attempt in errors:
            failure = cases[0]
            # A failure that goes by its command has only its message to tell it from another.
            how = failure.how or (without_numbers(failure.message) if is_unnamed(check) else "")
            pattern = self._pattern(replace(failure, how=how))
            if pattern.id in seen:
                continue
            if sighting := known.get(pattern.id):
                sighting.failed_fixes += attempt is not None
                # A run of some cases says nothing about the rest.
                cases = [*cases, *(c for c in sighting.cases if not covers(check, c, origin.kind, sighting.check))]
            else:
                new_test = self._is_new_test(failure)
                sighting = Sighting(pattern.id, failure, origin, "", self._point, self._point, new_test=new_test)
            if sighting.session != (session := plain(self._call.session) or "none"):
                sighting.recalled, sighting.similar = wording.about(self._memory, pattern, near=len(seen) < MAX_NEAR)
            sighting.attempts += attempt is not None
            others = tuple({case.id: case for case in cases if case.id != failure.id}.values())[:MAX_CASES]
            sighting = replace(sighting, failure=failure, others=others, gone=None, bent=False)
            seen[pattern.id] = replace(sighting, check=origin, session=session, last=self._point)
            self._count(pattern, failure, attempt)
            self._sightings.save(seen[pattern.id])
        self._note_gone(verdict, [sighting for name, sighting in known.items() if name not in seen])
        self._sightings.trim()
        return list(seen.values())

    def _is_new_test(self, failure: Failure) -> bool:
        return any(names_test(failure, name) for name in task_of(self._workspace.state, self._call.session).written)

    def _pattern(self, failure: Failure) -> Pattern:
        new = _new_pattern(replace(failure, id=without_case(failure.id)))
        pattern = self._memory.same(_new_pattern(failure)) or new
        # It was first seen in cut output, or reported by an agent.
        if len(new.signature) >= len(pattern.signature) and pattern.failure in ("", new.failure):
            pattern.signature, pattern.failure = new.signature, new.failure
        return pattern

    def _count(self, pattern: Pattern, failure: Failure, attempt: FailedAttempt | None) -> None:
        files = (*pattern.files, failure.path, *failure.points_to, *(attempt.change.paths if attempt else ()))
        pattern.files = tuple(dict.fromkeys(filter(None, files)))[:MAX_FILES]
        pattern.came_back |= pattern.status != "open"
        pattern.minor = False
        pattern.message, pattern.status, pattern.seen = failure.message or pattern.message, "open", pattern.seen + 1
        pattern.first_seen = min(pattern.first_seen or self._at, self._at)
        pattern.last_seen = max(pattern.last_seen, self._at)
        if attempt:
            self._memory.strike(pattern, attempt)
        self._memory.save(pattern)

    def _note_gone(self, verdict: Verdict, absent: list[Sighting]) -> None:
        """A new failure may hide an old one, so only progress, or a test seen to pass, shows that it went."""
        check = verdict.check
        ids = {failure.id for failure in check.failures}
        for sighting in absent:
            own = {case.id for case in sighting.cases}
            shown = verdict.relation == "progress" or own.issubset(check.passed)
            if shown and not sighting.gone and own.isdisjoint(ids) and _covers(check, sighting):
                self._sightings.save(replace(sighting, gone=self._point, bent=verdict.bent))


def _new_pattern(failure: Failure) -> Pattern:
    signature = " ".join(failure.signature.split())
    return Pattern(pattern_id(signature), signature, failure.message, " ".join(failure.id.split()))


def _command(call: CallFinished) -> str:
    """What its output is piped through does not make it another command; what is set before it does."""
    return _digest(" ".join([call.cwd, *call.command.partition("|")[0].replace("2>&1", "").split()]))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]


def _covers(check: Check, sighting: Sighting) -> bool:
    if check.kind == "person":
        return check.scope == sighting.check.scope
    return all(covers(check, case, sighting.check.kind, sighting.check) for case in sighting.cases)
