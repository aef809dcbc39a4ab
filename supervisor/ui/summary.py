"""The top of the pane, which answers at a glance: is the agent all right?"""

from collections.abc import Callable, Sequence

from supervisor.rules.activity import MARKS, TONES
from supervisor.rules.budget import WARN_AT, Gauge
from supervisor.rules.came_back import QUESTION
from supervisor.rules.queries import short_name
from supervisor.rules.standing import Standing
from supervisor.rules.state import Alert
from supervisor.rules.view import FailureView, GateView, View
from supervisor.text import count, duration, listed, one_line, show_path
from supervisor.ui.lines import Line, Span, keep_end, text_line, width_of, wrapped
from supervisor.ui.standing import mark_and_tone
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
    lines = [_headline(frame), *_doing(view, now)]
    if view.task and all(shown.failure.id != view.task for shown in view.failures[:1]):
        task = wrapped(one_line(view.task, 4 * width), width)
        lines += task if roomy and len(task) <= 2 else [text_line(f" {one_line(view.task)}")]
    lines += failure_lines(view, width, max(1, (height - 14) // 5), roomy)
    lines.append(_gates(view, width))
    if roomy and view.trouble and not view.proposal:
        if view.trouble.status != "FAILED" or not view.failures:
            lines.append(text_line(f" {view.trouble.text}", "warn"))
        lines += wrapped(view.trouble.action, width, "muted", " → ")[:2]
    gauges = view.gauges if roomy else [gauge for gauge in view.gauges if gauge.used >= WARN_AT * gauge.limit][:1]
    lines += [gauge_line(gauge, width) for gauge in gauges]
    banners = _banners(frame, key_for, now)
    for text, tone in banners[: 3 if roomy else 1]:
        lines += wrapped(text, width, tone, ground="" if tone == "muted" else f"tint-{tone}")[: 3 if roomy else 2]
    return lines


def alert_line(view: View, alert: Alert) -> Line:
    """The dialog's heading. The failures are listed under it, so it leaves their names out."""
    what = alert.reason.partition(": ")[0] if alert.failures else alert.reason
    return text_line(f" {'HALT · ' if view.halted else ''}{what}", "fail bold" if view.halted else "warn bold")


def failure_lines(view: View, width: int, most: int, with_messages: bool, first: tuple[str, ...] = ()) -> list[Line]:
    failures = sorted(view.failures, key=lambda shown: shown.failure.id not in first)
    lines = []
    for number, shown in enumerate(failures[:most]):
        more = len(failures) - most if number == most - 1 else 0
        lines.append(_failure(shown, more, width))
        if with_messages and shown.failure.message:
            lines.append(text_line(f"   {shown.failure.message}", "muted"))
        recalled = next((n for n in reversed(view.notices) if n.failure == shown.failure.id), None)
        if with_messages and recalled and number == 0:
            lines += wrapped(recalled.text, width, "accent", "   ")[:3]
    return lines


def gauge_line(gauge: Gauge, width: int) -> Line:
    share, cells = min(gauge.used / gauge.limit, 1), max(min(width - 30, 30), 6)
    tone = "fail" if share >= 1 else "warn" if share >= WARN_AT else "accent"
    bar = [("━" * round(share * cells), tone), ("╌" * (cells - round(share * cells)), "faint")]
    return Line([(f" {gauge.name:6}", "muted"), *bar], [(f"{gauge} ", "muted")])


def _headline(frame: Frame) -> Line:
    view = frame.view
    tone = "fail" if view.halted else "warn" if view.attempt > 1 or view.proposal else "" if view.attempt else "muted"
    dots = (
        [(" ●" * view.attempt, tone), (" ○" * (view.max_attempts - view.attempt), "muted")]
        if view.max_attempts <= 5
        else []
    )
    words = f"{'HALTED' if view.halted else 'ATTEMPT'} {view.attempt}/{view.max_attempts}"
    left = [*dots, (f"  {words}", f"{tone if view.attempt or view.halted else ''} bold")]
    return Line(left, [_verdict(frame), (" ", "")], "tint-fail" if view.halted else "")


def _doing(view: View, now: float) -> list[Line]:
    standing = view.standing
    if not (standing and standing.doing) or standing.state in ("stuck", "done"):
        return []
    mark, tone = mark_and_tone(standing)
    return [Line([(f" {mark} ", tone), (standing.headline(now), "")])]


def _verdict(frame: Frame) -> Span:
    view = frame.view
    if view.proposal:
        alert = view.proposal.alert
        times = "twice" if alert.count == 2 else f"×{alert.count}"
        return alert.kind.label.format(times=times), "fail" if view.halted else "warn"
    if view.halted:
        return "escalated" if view.escalated else "budget spent" if view.budget_halt else "three strikes", "fail"
    if view.standing and view.standing.state in ("waiting", "limited", "gone"):
        return view.standing.word, mark_and_tone(view.standing)[1]
    if view.trouble:
        return view.trouble.status, "warn"
    if not view.agent:
        return "starting" if not frame.ready else "waiting", "muted"
    return "working" if view.working else "idle", "pass" if view.working else "muted"


def _failure(shown: FailureView, more: int, width: int) -> Line:
    quiet = shown.note in ("baseline", "muted", "rolled back")
    right = [
        (f"+{more} more  " if more > 0 else "", "muted"),
        (f"{shown.note or f'×{max(shown.occurrences, 1)}'} ", "muted" if quiet else "bold"),
    ]
    name = short_name(shown.failure)
    # A test's own name is at the end of its id; a diagnostic reads from the start.
    name = name if " " in name else keep_end(name, width - width_of(right) - 4)
    return Line([(" ✗ ", "muted" if quiet else "fail"), (name, "muted" if quiet else "")], right)


def gate_name(kind: str) -> str:
    return "you" if kind == "person" else kind


def gate_spans(gate: GateView) -> list[Span]:
    name = gate_name(gate.kind)
    if gate.outcome is None:
        return [(f"{name} ", "muted"), ("–", "muted")]
    tone = "muted" if gate.stale else TONES[gate.shown]
    return [(f"{name} ", ""), (("~" if gate.stale else "") + MARKS[gate.shown], f"{tone} bold")]


def _gates(view: View, width: int) -> Line:
    left = [span for gate in view.gates for span in [(" ", ""), *gate_spans(gate), (" ", "")]]
    return Line(
        left, [(f"{view.phase} ", "muted")] if view.task and width - width_of(left) > len(view.phase) + 1 else []
    )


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
