"""The agent's steps, and what they are made from: the calls that can have changed files, and the words before each."""

from msgspec.structs import replace

from supervisor.bounded import remember
from supervisor.events import Call, CallFinished, Check, Effect, Prompted, Pruned, Said, Stepped
from supervisor.rules.gatekeeper import can_change_files
from supervisor.rules.rule import Rule
from supervisor.rules.state import AgentStep, Reach, State, Task, Words, WritingCall
from supervisor.text import one_line

MAX_CALLS = 200
MAX_PROMPTS = 200
MAX_WORDS = 300
_LEAVE_FILES = ("read", "push", "force-push", "self-control")


def reach_of(call: Call) -> Reach | None:
    """None for a call that changes no file."""
    if call.action == "other":
        return Reach(anywhere=True) if can_change_files(call) else None
    effects = [deed for deed in call.deeds if isinstance(deed, Effect) and deed.kind not in _LEAVE_FILES]
    checks = any(isinstance(deed, Check) for deed in call.deeds)
    if not (effects or checks):
        return None
    return Reach(
        named=tuple(dict.fromkeys(path for effect in effects for path in effect.paths)),
        anywhere=any(not effect.paths for effect in effects),
        data=checks,
        surely=any(effect.kind in ("write", "revert") and not effect.guessed for effect in effects),
    )


def on_prompt(state: State, event: Prompted) -> None:
    words = Words(one_line(event.text, MAX_WORDS), event.at or state.now)
    state.prompts = [*state.prompts[1 - MAX_PROMPTS :], words]
    remember(state.last_words, event.session, Words("", words.at), 100)


def on_said(state: State, event: Said) -> None:
    if state.unattended:  # a log alone has no steps
        return
    speaker, words = event.session + event.subagent, Words(one_line(event.text, MAX_WORDS), event.at)
    remember(state.last_words, speaker, words, 100)
    # A hook can tell of a call before the log has the words that led up to it.
    for call in state.writing_calls[-5:]:
        if call.speaker == speaker and call.words.at < words.at < call.start:
            call.words = words
    for step in list(state.agent_steps.values())[-5:]:
        if step.speaker == speaker and step.said_at < words.at < step.began:
            state.agent_steps[step.id] = replace(step, words=words.text, said_at=words.at)


def on_result(state: State, task: Task, call: CallFinished) -> None:
    reach = reach_of(call) if call.window and call.status != "denied" and not call.by_person else None
    if reach and call.window and call.tool != "tree":
        speaker, label = call.session + call.subagent, one_line(call.command, 120)
        words = state.last_words.get(speaker, Words())
        writing = WritingCall(
            state.serial, call.key, call.session, speaker, call.call_id, label, *call.window, reach, words
        )
        state.writing_calls = [*state.writing_calls[1 - MAX_CALLS :], writing]


def on_stepped(state: State, event: Stepped) -> None:
    calls = [call for call in state.writing_calls if call.call_id in event.call_ids]
    state.writing_calls = [call for call in state.writing_calls if call.call_id not in event.call_ids]
    words = next((call.words for call in calls if call.words.text), calls[0].words if calls else Words())
    state.steps_made += 1
    state.agent_steps[event.id] = AgentStep(
        id=event.id,
        at=event.at,
        session=event.session,
        call_ids=event.call_ids,
        paths=event.paths,
        before=event.before,
        after=event.after,
        tree_before=event.tree_before,
        tree=event.tree,
        words=words.text,
        command=next((call.command for call in calls if call.command), ""),
        exact=event.exact,
        added=event.added,
        removed=event.removed,
        created=event.created,
        copied=event.copied,
        size=event.size,
        speaker=calls[0].speaker if calls else event.session,
        began=calls[0].start if calls else event.at,
        said_at=words.at,
    )


def on_pruned(state: State, event: Pruned) -> None:
    for step_id in event.ids:
        state.agent_steps.pop(step_id, None)


RULE = Rule({Prompted: on_prompt, Said: on_said, Stepped: on_stepped, Pruned: on_pruned}, before_deeds=on_result)
