"""What the person's answers do to the state, and the lines that they leave in `decisions.log`."""

from supervisor.bounded import remember
from supervisor.events import Decided, Hooked, Proposed, Requested, Restored
from supervisor.rules import agent_messages, alerts, budget, follow_ups, reverts, stabilization, tasks
from supervisor.rules.queries import open_proposal, open_tracks, session_of, short_name, step_named, task_of
from supervisor.rules.raising import raise_alert
from supervisor.rules.rule import Rule
from supervisor.rules.state import Alert, State, Task

LABELS = {
    "last": "Rollback to last checkpoint",
    "specific": "Rollback to specific checkpoint",
    "manual": "Continue manual fix",
    "escalate": "Escalate to dialogue-resolution",
}


def on_request(state: State, event: Requested) -> None:
    task = task_of(state, event.session)
    if proposal := open_proposal(state, task):
        proposal.dismissed = False
        return
    failures = tuple(track.failure for track in open_tracks(task)[:20])
    raise_alert(state, task, Alert("manual", "Manual request", 0, failures), event)


def on_proposed(state: State, event: Proposed) -> None:
    if (proposal := open_proposal(state, task_of(state, event.session))) and proposal.alert.key == event.alert:
        proposal.offered, proposal.note = True, event.note
        state.log("Session saved before proposal" if event.note else "Session could not be saved", event.at)
        state.log("Proposing rollback options to user", event.at)


def on_decision(state: State, event: Decided) -> None:
    task = task_of(state, event.session)
    proposal = open_proposal(state, task)
    if event.choice == "dismiss":
        if proposal:
            proposal.dismissed = True
            state.log("User dismissed the dialog: nothing decided", event.at)
            if proposal.alert.rule == "manual":
                task.proposal = None
        return
    if event.choice == "extend":
        budget.extend(state, event)
        return
    state.log(f"User selected: {_label(task, event)}", event.at)
    if event.choice == "manual":
        for track in open_tracks(task):
            track.quiet = True
        if state.spending.halted:
            budget.extend(state, event)
    elif event.choice == "mute":
        _mute(state, task, event)
    state.spending.proposal = task.proposal = None
    if event.choice == "escalate":
        task.escalated = task.halted
        alerts.tell(state, "brief", event.text, event, (task.session,))
    elif event.choice == "tell":
        alerts.tell(state, "line", agent_messages.told_by_user(task, event.text), event, (task.session,))
        effect: follow_ups.TaskEffect = "new-round" if follow_ups.own_failures(task) else "new-task"
        tasks.respond(state, session_of(state, task.session), task, effect, event.text, event)
    elif task.halted:
        alerts.new_round(task)


def on_restored(state: State, event: Restored) -> None:
    if event.reverted:
        reverts.on_reverted(state, event)
        return
    task = task_of(state, event.session)
    files = f"{len(event.paths)} file{'' if len(event.paths) == 1 else 's'}"
    kept = f", {len(event.kept)} kept" if event.kept else ""
    if event.target:
        state.log(f"Rollback complete: restored {files} to {event.target}{kept}", event.at)
    else:
        state.log(f"Undo complete: restored {files}{kept}", event.at)
    state.reverted = bool(event.target)
    state.settled = None
    state.retries.clear()
    task.last_tree = event.tree
    task.removed = {key: finding for key, finding in task.removed.items() if finding.path not in event.paths}
    for track in task.tracks.values():
        if track.bent and all(path in event.paths for path in track.bent):
            track.open, track.bent = True, None
    for path in event.paths:
        remember(state.rewritten, path, event.at, 2000)
    if event.paths and state.sessions:
        alerts.tell(state, "note", agent_messages.after_restore(task, event), event, tuple(state.sessions))
    mode, target = state.stabilization, state.checkpoints.get(event.target)
    step = step_named(state, event.target.removeprefix("before-"))
    made = step.at if step else target.created if target else None
    if mode and made is not None and event.target != mode.base and made < mode.at:
        # Going back behind its entry is no new work, so it is judged from here on.
        mode.base, mode.findings = "", ()


def on_hook(state: State, event: Hooked) -> None:
    session = tasks.active(state, event)
    session.hooked, session.agent = True, session.agent or event.agent
    for message in state.outbox:
        if message.id in event.messages:
            message.told.add(session.id)
    if event.did in ("held", "released", "denied"):
        reason = f" ({event.reason})" if event.reason else ""
        state.log(f"Call {event.did}: {event.call}{reason}", event.at)


def _label(task: Task, event: Decided) -> str:
    if event.choice in ("last", "specific"):
        return f"Rollback to {event.checkpoint}"
    if event.choice == "revert":
        return f"Revert {event.text}"
    if event.choice == "tell":
        return f"Tell the agent: {event.text}"
    return LABELS.get(event.choice, "Mute for this task")


def _mute(state: State, task: Task, event: Decided) -> None:
    failures = task.proposal.alert.failures if task.proposal else ()
    task.muted.update(failure.id for failure in failures)
    for track in task.tracks.values():
        if track.failure.id in task.muted:
            track.attempts = 0
    state.log(f"Override: muted {', '.join(map(short_name, failures[:5])) or 'nothing'}", event.at)
    if not (state.stabilization and state.stabilization.inferred):
        stabilization.end_provisional(state, task, "its failure is muted", event.at)


RULE = Rule(
    {
        Requested: on_request,
        Proposed: on_proposed,
        Decided: on_decision,
        Restored: on_restored,
        Hooked: on_hook,
    }
)
