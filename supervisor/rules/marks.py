"""The person's own verdict, `works` or `broken`. It counts like any check."""

from supervisor.events import Check, Marked, Outcome
from supervisor.masking import mask
from supervisor.rules import came_back, problems, same_error, three_strikes, turns
from supervisor.rules.clearing import MAX_PASSES
from supervisor.rules.queries import checkpoint_at, problem_of, session_of
from supervisor.rules.raising import raise_highest
from supervisor.rules.rule import Rule
from supervisor.rules.signs import streak
from supervisor.rules.signs.prompt import name_of
from supervisor.rules.state import Gate, Run, Session, State, Task, Track, Turn, Verdict

WORDS = {"works": "works", "broken": "still broken", "same": "the same problem", "different": "another problem"}


def on_mark(state: State, event: Marked) -> None:
    session = session_of(state, event.session)
    task = state.tasks[session.task]
    came_back.end_question(task)
    state.log(f"User marked: {WORDS[event.word]}{f' ({mask(event.text)})' if event.text else ''}", event.at)
    take = {"works": _works, "broken": _broken, "same": _same, "different": _different}[event.word]
    take(state, task, session, event)


def _works(state: State, task: Task, session: Session, event: Marked) -> None:
    streak.on_works(session.streak)
    problems.solved(state, task, event, problems.BY_MARK, event.tree)
    turn = turns.begin(state, session, event, "", event.tree)
    task.passes = [*task.passes, Run(Check("person", "pass"), turn.began, event.at, task.prompts)][-MAX_PASSES:]
    _set_gate(state, "pass", event)


def _broken(state: State, task: Task, session: Session, event: Marked) -> None:
    track = problem_of(task) or _begin(state, task, session, event)
    turn = turns.begin(state, session, event, name_of(event.text) or "still broken", event.tree)
    reason = _why_no_attempt(state, task, session, track, turn)
    if reason:
        problems.note_seen(task, track, turn, reason)
    else:
        problems.strike(state, task, session, track, turn)
    _set_gate(state, "fail", event)
    verdict = problems.failed(state, task, session, track, event, problems.BY_MARK)
    # The last attempt may have been counted from a prompt, and this confirms it.
    confirms = reason == "rerun" and track.problem is not None and not track.problem.marked
    _judge(state, task, track, verdict, event, due=not reason or confirms)


def _same(state: State, task: Task, session: Session, event: Marked) -> None:
    streak.on_answer(session.streak, same=True)
    problem, track, asked_about = session.streak.problem, problem_of(task), _latest_report(session)
    if problem and asked_about and not (track and asked_about.returns == problem.began):
        asked_about.returns = problem.began if asked_about.at > problem.began else None
        if track := problems.from_prompts(state, task, session):
            problems.failed(state, task, session, track, event, problems.BY_MARK)
    if track:
        _judge(state, task, track, Verdict(Check("person", "fail"), "", event.key, event.at, ""), event, due=True)


def _different(state: State, task: Task, session: Session, event: Marked) -> None:
    if asked_about := _latest_report(session):
        asked_about.returns = None
    streak.on_answer(session.streak, same=False)
    problems.drop(state, task, "it is another problem")


def _latest_report(session: Session) -> Turn | None:
    problem = session.streak.problem
    return next((turn for turn in session.turns if problem and turn.at == problem.at), None)


def _begin(state: State, task: Task, session: Session, event: Marked) -> Track:
    """It is about the problem that the latest prompt stated, or else about the work since that prompt."""
    problem = session.streak.problem
    if problem and not problem.quiet and not event.text and (track := problems.from_prompts(state, task, session)):
        return track
    worked = [turn for turn in session.turns if turn.approach.edits and turn.began.serial > _last_works(task)]
    first = worked[-1] if worked and worked[-1].began.serial >= task.began.serial else None
    if not session.log and session.turns:
        first = first or session.turns[-1]  # their last verdict
    if first is None:
        first = turns.begin(state, session, event, "", task.last_tree if not session.log else event.tree)
    return problems.begin(state, task, name_of(event.text) or name_of(task.asked) or "it does not work", first)


def _last_works(task: Task) -> int:
    return max((run.when.serial for run in task.passes if run.check.kind == "person"), default=0) - 1


def _why_no_attempt(state: State, task: Task, session: Session, track: Track, turn: Turn) -> str:
    """A name from `reasons.REASONS`."""
    if state.reverted or state.stashed:
        return "older-files"
    if track.failure.id in task.muted:
        return "muted"
    if any(earlier.approach.edits for earlier in turns.between(session, track.seen.serial, turn.began.serial)):
        return ""
    # With no log of its edits, the files are the only evidence that an agent tried.
    if not session.log and track.seen.tree and turn.began.tree != track.seen.tree:
        return ""
    return "rerun" if track.history else "no-fix"


def _judge(state: State, task: Task, track: Track, verdict: Verdict, event: Marked, *, due: bool) -> None:
    assert track.problem
    track.problem.marked = True
    if not due or not track.attempts:
        return
    task.strict_attempts = max(task.strict_attempts, track.attempts)
    struck = Verdict(verdict.check, "", event.key, event.at, event.tree, struck=[track])
    raised = [three_strikes.judge(state, task, struck), same_error.judge(state, task, struck)]
    track.problem.raised |= any(raised)
    raise_highest(state, task, raised, event)
    verdict.attempt = min(track.attempts, state.config.attempts.max_attempts)


def _set_gate(state: State, outcome: Outcome, event: Marked) -> None:
    state.gates["person"] = Gate(outcome, "", event.tree, state.changes)
    if checkpoint := checkpoint_at(state, event.tree):
        checkpoint.gates["person"] = outcome


RULE = Rule({Marked: on_mark})
