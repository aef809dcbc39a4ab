"""The top of the pane, which answers at a glance: is the agent all right?"""

from collections.abc import Callable, Sequence

from supervisor.rules.activity import MARKS, TONES
from supervisor.rules.budget import WARN_AT, Gauge
from supervisor.rules.came_back import QUESTION
from supervisor.rules.standing import Standing
from supervisor.rules.state import Alert
from supervisor.rules.view import GateView, View
from supervisor.text import age, count, duration, listed, show_path
from supervisor.ui.failures import failure_lines
from supervisor.ui.lines import Line, Span, clipped, text_line, width_of
from supervisor.ui.standing import headline_tone, mark_and_tone
from supervisor.workspace.frame import Frame

KeyFor = Callable[[str, str], str]  # a binding's id and default to its key


def tree_name(frame: Frame) -> str:
    return show_path(f"{frame.project} · {frame.branch}" if frame.branch else frame.project)


def header(frame: Frame, width: int, note: str = "", others: Sequence[Standing] = ()) -> Line:
    view = frame.view
    left = [(f" {frame.project}", "bold"), (f" · {frame.branch}" if frame.branch else "", "muted")]
    agent = view.agent
    if needy := sum(other.needs_person for other in others):
        return Line(left, [(f"▲ {needy} more need{'s' if needy == 1 else ''} you ", "warn bold")], "on-surface")
    if agent and others:
        agent = (f"{agent} · " if width >= 60 else "") + f"{len(others) + 1} sessions"
    hooks = (note, "accent") if note else ("hooks on", "pass") if view.hooked else ("hooks off", "muted")
    return Line(left, [(f"{agent} · ", "muted"), hooks, (" ", "")] if agent else [], "on-surface")


def summary(frame: Frame, width: int, height: int, key_for: KeyFor, now: float) -> list[Line]:
    """It takes at most about half of the height."""
    view, roomy = frame.view, height >= 20
    lines = _headline(frame, width, now, 2 if roomy else 1)
    if view.task and all(shown.failure.id != view.task for shown in view.failures[:1]):
        lines += clipped(view.task, width, 2 if roomy else 1)
    lines += failure_lines(view, width, max(1, (height - 14) // 5), roomy)
    lines.append(_gates(view))
    if roomy and view.trouble and not view.proposal and (view.trouble.status != "FAILED" or not view.failures):
        lines += clipped(view.trouble.text, width, 2, "warn", " ! ")
    gauges = view.gauges if roomy else [gauge for gauge in view.gauges if gauge.used >= WARN_AT * gauge.limit][:1]
    lines += [gauge_line(gauge, width) for gauge in gauges]
    for text, tone in _banners(frame, key_for, now)[: 3 if roomy else 1]:
        lines += clipped(text, width, 2, tone, ground="" if tone == "muted" else f"tint-{tone}")
    return lines


def alert_line(view: View, alert: Alert) -> Line:
    """The dialog's heading. The failures are listed under it, so it leaves their names out."""
    what = alert.reason.partition(": ")[0] if alert.failures else alert.reason
    return text_line(f" {'HALT · ' if view.halted else ''}{what}", "fail bold" if view.halted else "warn bold")


def gauge_line(gauge: Gauge, width: int) -> Line:
    share, cells = min(gauge.used / gauge.limit, 1), max(min(width - 30, 30), 6)
    tone = "fail" if share >= 1 else "warn" if share >= WARN_AT else "accent"
    bar = [("━" * round(share * cells), tone), ("╌" * (cells - round(share * cells)), "faint")]
    return Line([(f" {gauge.name:6}", "muted"), *bar], [(f"{gauge} ", "muted")])


def _headline(frame: Frame, width: int, now: float, most_rows: int) -> list[Line]:
    """What the agent asks gets rows of its own when it does not fit beside the counter."""
    view, standing = frame.view, frame.view.standing
    tone = "fail" if view.halted else "warn" if view.attempt > 1 or view.proposal else "" if view.attempt else "muted"
    dots = [("● " * view.attempt, tone), ("○ " * (view.max_attempts - view.attempt), "muted")]
    counter = [*(dots if view.max_attempts <= 5 else ()), (f"{view.attempt}/{view.max_attempts} ", f"{tone} bold")]
    word, word_tone, said, said_tone = _state(frame, now)
    since = f" {age(now - standing.since)}" if standing and standing.since and view.agent else ""
    left, ground = [(f" {word}", f"{word_tone} bold"), (f"{since}  ", "muted")], "tint-fail" if view.halted else ""
    room = width - width_of([*left, *counter, (said, "")]) - 1
    if room < 0 and standing and standing.state in ("waiting", "limited"):
        return [Line(left, counter, ground), *clipped(said, width, most_rows, "warn")]
    label = [("attempt ", "muted")] if room > len("attempt ") else []
    return [Line([*left, (said, said_tone)], [*label, *counter], ground)]


def _state(frame: Frame, now: float) -> tuple[str, str, str, str]:
    """A word and what follows it, each with its tone."""
    view, standing = frame.view, frame.view.standing
    if view.proposal and (view.halted or not standing or standing.state == "stuck"):
        alert, tone = view.proposal.alert, "fail" if view.halted else "warn"
        label = alert.kind.label.format(times="twice" if alert.count == 2 else f"×{alert.count}")
        return "HALTED" if view.halted else "STUCK", tone, label, tone
    if view.halted:
        why = "escalated" if view.escalated else "budget spent" if view.budget_halt else "three strikes"
        return "HALTED", "fail", why, "fail"
    if not (standing and view.agent):
        return "NO AGENT" if frame.ready else "STARTING", "muted", "", ""
    return standing.word.upper(), mark_and_tone(standing)[1], standing.headline(now), headline_tone(standing)


def gate_name(kind: str) -> str:
    return "you" if kind == "person" else kind


def gate_spans(gate: GateView) -> list[Span]:
    name = gate_name(gate.kind)
    if gate.outcome is None:
        return [(f"{name} ", "muted"), ("–", "muted")]
    tone = "muted" if gate.stale else TONES[gate.shown]
    return [(f"{name} ", ""), (("~" if gate.stale else "") + MARKS[gate.shown], f"{tone} bold")]


def _gates(view: View) -> Line:
    """Only the kinds of check that have run."""
    left = [span for gate in view.gates if gate.outcome for span in [(" ", ""), *gate_spans(gate), ("  ", "")]]
    status = ("stabilization on ", "warn") if view.stabilization else ("stabilization off ", "muted")
    return Line(left or [(" no check yet", "muted")], [status])


def _banners(frame: Frame, key_for: KeyFor, now: float) -> list[tuple[str, str]]:
    """The most pressing first. The details screen has them all."""
    view, found = frame.view, []
    if frame.interrupted:
        found.append(
            (f"{frame.interrupted}. {key_for('finish', 'F')} finishes it, {key_for('undo', 'u')} undoes it.", "fail")
        )
    if view.proposal:
        found.append((f"Waiting for your answer: press {key_for('rollback', 'r')}", "warn"))
    elif view.budget_halt:
        found.append((f"The budget is spent: {key_for('extend', 'x')} extends it", "fail"))
    if view.discarded:
        found.append((f"Discarded: {listed(view.discarded)}. {key_for('bring-back', 'P')} brings it back", "warn"))
    if view.question:
        found.append((f"{QUESTION} {key_for('same-problem', 'y')}/{key_for('another-problem', 'n')}", "warn"))
    if view.removed:
        text, tone = what_was_removed(view)
        found.append((f"{text}: {key_for('put-back', 'p')} puts it back", tone))
    found += [(f"{name} is down: probe in {duration(until - now)}", "warn") for name, until in view.down if until > now]
    found += unknowns(frame)
    if _only_the_person_can_tell(frame):
        found.append((f"Tried it? {key_for('works', 'w')} works · {key_for('broken', 'b')} still broken", "muted"))
    return found


def _only_the_person_can_tell(frame: Frame) -> bool:
    view = frame.view
    tested = any(
        gate.outcome and (gate.kind == "test" or (gate.kind == "person" and not gate.stale)) for gate in view.gates
    )
    return bool(view.task and frame.changes.files) and not (view.working or view.proposal or view.question or tested)


def what_was_removed(view: View) -> tuple[str, str]:
    if view.removed[0].rule == "bent":
        return "Bent pass, only the test changed", "warn"
    return "A failing test was removed", "fail"


def unknowns(frame: Frame) -> list[tuple[str, str]]:
    """What is not known, or not saved."""
    view = frame.view
    found = [(f"Checkpoint failed: {view.checkpoint_failure}", "fail")] if view.checkpoint_failure else []
    found += [(problem, "warn") for problem in frame.problems]
    found += [(frame.progress, "muted")] if frame.progress else []
    found += [("Checkpoints need a git repository.", "muted")] if not frame.in_git else []
    gaps = [f"{count(view.unread, 'unread record')}"] if view.unread else []
    gaps += [f"{count(len(frame.unsaved), 'file')} not saved"] if frame.unsaved else []
    return found + ([(" · ".join(gaps), "muted")] if gaps else [])
