"""What one call's checks teach the error memory."""

import hashlib
import time

from msgspec.structs import replace

from supervisor.checks.signatures import without_numbers
from supervisor.events import CallFinished, Check, Failure
from supervisor.masking import mask
from supervisor.memory import wording
from supervisor.memory.fix_evidence import Ending, FixEvidence
from supervisor.memory.model import FailedAttempt, Pattern, Solution, pattern_id
from supervisor.memory.sightings import Point, Sighting, Sightings
from supervisor.memory.store import Memory
from supervisor.outgoing import masked
from supervisor.rules.covers import covers, is_unnamed, same_failure
from supervisor.rules.state import Verdict
from supervisor.text import one_line, plain
from supervisor.workspace.workspace import Workspace

MAX_FAILURES = 50  # of one check: beyond that they share a cause
MAX_FILES = 20
MAX_NEAR = 3  # the failures of one check for which near matches are sought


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
        attempts = [self._attempts(verdict) for verdict in failed]
        known = self._sightings.failing().values()
        ended = [(s, *found) for s in known if s.failure.id not in failing and (found := self._ended(s, verdicts))]
        with self._memory.writing():
            for sighting, check, ending in ended:
                self._close(sighting, check, ending)
            seen = [s for pair in zip(failed, attempts, strict=True) for s in self._failed(*pair)]
            self._sightings.learned(self._point.seq)
        return seen

    def _attempts(self, verdict: Verdict) -> list[tuple[Failure, FailedAttempt | None]]:
        key = _digest(self._call.key)
        found: list[tuple[Failure, FailedAttempt | None]] = []
        for failure in verdict.check.failures[:MAX_FAILURES]:
            tracks = [track for track in verdict.struck if same_failure(track.failure, failure)]
            made = next((a for track in tracks for a in track.history if a.key == self._call.key), None)
            attempt = FailedAttempt(key, self._at, self._agent, "", one_line(mask(failure.message))) if tracks else None
            if made and attempt:
                change = self._evidence.change(made.tree_before, made.tree, made.approach.edits)
                attempt = replace(attempt, text=one_line(mask(made.approach.words), 600), change=change)
            found.append((masked(failure), attempt))
        return found

    def _ended(self, sighting: Sighting, verdicts: list[Verdict]) -> tuple[Check, Ending] | None:
        for verdict in verdicts:
            if verdict.check.outcome != "pass" or not _covers(verdict.check, sighting):
                continue
            pattern = self._memory.find(sighting.pattern)
            tried = [attempt.change for attempt in self._memory.attempts(pattern, sighting.attempts)] if pattern else []
            back = verdict.back and not any(track.failure.id == sighting.failure.id for track in verdict.cleared)
            ending = self._evidence.ending(sighting, verdict.check, self._point, tried, back)
            return None if ending.why == "stashed" else (verdict.check, ending)
        return None

    def _close(self, sighting: Sighting, check: Check, ending: Ending) -> None:
        self._sightings.drop(sighting)
        pattern = self._memory.find(sighting.pattern)
        if pattern is None or ending.why == "removed":
            return
        if ending.why == "flaky":
            pattern.status, pattern.flaky = "flaky", True
        elif ending.why == "fixed":
            current, change = self._workspace.current, ending.change
            solution = Solution(
                verified=True,
                at=self._at,
                agent=self._agent,
                text=ending.words or wording.describe(change),
                steps=(one_line(mask(check.command or self._call.command), 1000),),
                change=change,
                tree=self._workspace.places.name,
                branch=plain(current.head.branch) if current else "",
            )
            self._memory.solve(pattern, solution)
            pattern.status = "solved"
        elif pattern.solution == "verified":
            pattern.status = "solved"
        elif ending.why == "unknown":
            pattern.status = "gone"
        if ending.why != "back":
            self._memory.clear_strikes(pattern)
        self._memory.save(pattern)

    def _failed(self, verdict: Verdict, failures: list[tuple[Failure, FailedAttempt | None]]) -> list[Sighting]:
        check, known = verdict.check, self._sightings.failing()
        origin = masked(replace(check, failures=(), passed=(), skipped=()))
        seen: dict[str, Sighting] = {}
        for failure, attempt in failures:
            # A failure that goes by its command has only its message to tell it from another.
            how = failure.how or (without_numbers(failure.message) if is_unnamed(check) else "")
            pattern = self._pattern(replace(failure, how=how))
            if pattern.id in seen:
                continue
            sighting = known.get(pattern.id)
            sighting = sighting or Sighting(pattern.id, failure, origin, "", self._point, self._point)
            if sighting.session != (session := plain(self._call.session) or "none"):
                sighting.recalled, sighting.similar = wording.about(self._memory, pattern, near=len(seen) < MAX_NEAR)
            sighting.attempts += attempt is not None
            seen[pattern.id] = replace(sighting, check=origin, session=session, last=self._point, gone=None)
            self._count(pattern, failure, attempt)
            self._sightings.save(seen[pattern.id])
        self._note_gone(verdict, [sighting for name, sighting in known.items() if name not in seen])
        self._sightings.trim()
        return list(seen.values())

    def _pattern(self, failure: Failure) -> Pattern:
        signature = " ".join(failure.signature.split())
        new = Pattern(pattern_id(signature), signature, failure.message, " ".join(failure.id.split()))
        pattern = self._memory.same(new) or new
        if len(signature) >= len(pattern.signature):
            pattern.signature, pattern.failure = signature, new.failure
        return pattern

    def _count(self, pattern: Pattern, failure: Failure, attempt: FailedAttempt | None) -> None:
        files = (*pattern.files, failure.path, *failure.points_to, *(attempt.change.paths if attempt else ()))
        pattern.files = tuple(dict.fromkeys(filter(None, files)))[:MAX_FILES]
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
            shown = verdict.relation == "progress" or sighting.failure.id in check.passed
            if shown and not sighting.gone and sighting.failure.id not in ids and _covers(check, sighting):
                self._sightings.save(replace(sighting, gone=self._point))


def _command(call: CallFinished) -> str:
    """What its output is piped through does not make it another command; what is set before it does."""
    return _digest(" ".join([call.cwd, *call.command.partition("|")[0].replace("2>&1", "").split()]))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]


def _covers(check: Check, sighting: Sighting) -> bool:
    return covers(check, sighting.failure, sighting.check.kind, sighting.check)
