"""A *problem* is a failure whose check is the person. Its attempts are the agent's turns."""

from msgspec.structs import replace

from supervisor.bounded import remember
from supervisor.events import Check, Event, Failure, Outcome, Scope
from supervisor.rules import agent_messages, alerts, turns
from supervisor.rules.counting import MAX_HISTORY, MAX_TRACKS
from supervisor.rules.queries import attempt, problem_of
from supervisor.rules.second_attempt import TELL_AT
from supervisor.rules.state import Attempt, LogEntry, Occurrence, Problem, Session, State, Task, Track, Turn, Verdict

BY_MARK, BY_PROMPT = "mark", "prompt"  # a person check's `tool`: whether they said so, or their prompt only shows it
COMMAND = "the user tried it"


def begin(state: State, task: Task, name: str, stated: Turn) -> Track:
    """It takes the place of the task's earlier problem."""
    drop(state, task, "the person turned to another problem")
    track = Track(
        Failure(name), "person", stated.began.serial, stated.began.tree, seen=stated.began, prompt=task.prompts
    )
    track.baseline, track.before_fix, track.problem = True, stated.began, Problem(stated.at, stated.prompt)
    task.tracks[name] = track
    return track


def from_prompts(state: State, task: Task, session: Session) -> Track | None:
    """The problem that the session's prompts have open, with an attempt for each time that they brought it back."""
    problem = session.streak.problem
    if problem is None or not session.turns:
        return None
    track = begin(
        state, task, problem.name, next((t for t in session.turns if t.at >= problem.began), session.turns[-1])
    )
    for turn in session.turns:
        if turn.returns == problem.began:
            strike(state, task, session, track, turn)
    return track


def strike(state: State, task: Task, session: Session, track: Track, turn: Turn) -> None:
    """The words that began this turn say that the turns before it failed."""
    tried = turns.as_one(turns.between(session, track.seen.serial, turn.began.serial))
    failed = Attempt(turn.key, turn.at, COMMAND, turn.words, tried, track.seen.tree, turn.began.tree)
    track.first_attempt = track.first_attempt or turn.began.serial
    track.attempts, track.history = track.attempts + 1, [*track.history, failed][-MAX_HISTORY:]
    note_seen(task, track, turn, "")
    seen = Occurrence(track.failure, "person", len(track.history), turn.at)
    remember(state.occurrences, track.failure.signature, seen, 4 * MAX_TRACKS)


def note_seen(task: Task, track: Track, turn: Turn, reason: str) -> None:
    track.seen, track.prompt, track.reason = turn.began, task.prompts, reason
    if turn.words != track.failure.id:
        track.failure = replace(track.failure, message=turn.words)


def failed(state: State, task: Task, session: Session, track: Track, event: Event, tool: str) -> Verdict:
    """Makes known that the problem is still there, after `strike` or `note_seen`."""
    verdict = _verdict(state, event, _check("fail", tool, track), track.seen.tree)
    verdict.relation = "same" if len(track.history) > 1 else "first"
    verdict.attempt, verdict.reason = attempt(state, task), track.reason
    if track.reason:
        return verdict
    verdict.struck = [track]
    if state.config.rollback_guard.error_tracking:
        line = f"{track.failure.id.replace('|', '¦')}|{len(track.history)}"
        state.emitted.append(LogEntry("patterns", line, verdict.at))
    if len(track.history) >= TELL_AT and session.hooked and state.config.rollback_guard.enabled and not track.told:
        track.told = True
        alerts.tell(state, _note_kind(session.id), agent_messages.came_back(track), event, (session.id,))
    return verdict


def solved(state: State, task: Task, event: Event, tool: str, tree: str = "") -> None:
    track = problem_of(task)
    verdict = _verdict(state, event, _check("pass", tool, track), tree)
    if track:
        verdict.relation, verdict.back = "fixed", state.reverted
        verdict.cleared = [] if state.reverted else [track]
        drop(state, task, "the person says that it works")
    verdict.attempt = attempt(state, task)


def drop(state: State, task: Task, why: str) -> None:
    track = problem_of(task)
    if track is None or track.problem is None:
        return
    del task.tracks[track.failure.id]
    state.occurrences.pop(track.failure.id, None)
    alerts.forget(state, _note_kind(task.session))
    raised_by = task.proposal.alert.failures if task.proposal else ()
    if [failure.id for failure in raised_by] == [track.failure.id] or (not task.proposal and _holds_halt(state, track)):
        alerts.close(state, task, why, 0.0)


def _holds_halt(state: State, track: Track) -> bool:
    return bool(track.problem and track.problem.halted) and track.attempts >= state.config.attempts.max_attempts


def _check(outcome: Outcome, tool: str, track: Track | None) -> Check:
    """It is about this problem alone, so that the error memory does not take it for a verdict on older ones."""
    names = (track.failure.id,) if track else ()
    failures = (track.failure,) if track and outcome == "fail" else ()
    return Check("person", outcome, tool, COMMAND, failures, Scope(names=names))


def _verdict(state: State, event: Event, check: Check, tree: str) -> Verdict:
    verdict = Verdict(check, "", event.key, event.at or state.now, tree)
    state.emitted.append(verdict)
    return verdict


def _note_kind(session: str) -> str:
    return f"came-back:{session}"
