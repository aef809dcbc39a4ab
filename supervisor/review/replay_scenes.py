"""One session as scenes, each with the view that the live pane had then, so that seeking folds nothing."""

from bisect import bisect_right, insort
from collections import defaultdict

from msgspec import Struct
from msgspec.structs import replace

from supervisor import events
from supervisor.agents.table import BOOKKEEPING_TOOLS
from supervisor.bounded import remember
from supervisor.events import AnyEvent, CallFinished, Checkpointed, Decided, Failure, Stepped, TreeChanged
from supervisor.review.replay_edits import LoggedEdits
from supervisor.review.report_model import Review
from supervisor.review.reviewer import Reviewer
from supervisor.rules import activity
from supervisor.rules.activity import Row
from supervisor.rules.queries import focus, open_proposal, snapshot_at, task_of
from supervisor.rules.reducer import apply
from supervisor.rules.state import Attempt, Emitted, State, Task, Verdict
from supervisor.rules.view import View, view
from supervisor.text import one_line

# They have no row, and finish what the scene before began.
_SETTLING = (events.Proposed, events.Inspected, events.TurnEnded, Checkpointed)
_SHARED = ("sessions", "failures", "gates", "proposal", "last", "notices", "stabilization", "gauges")


class Scene(Struct, frozen=True, gc=False):
    """One place in a replay: the pane just after something that has a row in the activity."""

    view: View
    folded: int  # how many events the view takes in
    rows: int  # how many rows there are up to and with it
    at: float
    base: str  # the checkpoint that changes are measured from; empty where only the log knows them
    checkpoint: str  # the one that holds these files, or else the latest
    edits: LoggedEdits
    edited: int


class Series(Struct):
    """The attempts at one failure."""

    failure: Failure
    attempts: list[Attempt] = []


class Recording:
    """Of one session among a journal's, or with no `session`, of all that it is given.

    One thread may read the scenes that exist while another adds more.
    """

    def __init__(self, session: str = "") -> None:
        self.session, self.state = session, State()
        self.scenes: list[Scene] = []
        self.rows: list[Row] = []
        self.marks: dict[str, list[int]] = defaultdict(list)  # by kind, its scenes
        self.answers: dict[str, Decided] = {}  # by the key of the alert
        self.review: Review | None = None  # once it is read to its end
        self._reviewer = Reviewer("", session)
        self._scene_of: dict[str, int] = {}  # by the key of its event
        self._series: dict[tuple[int, int, str], Series] = {}
        self._struck: list[tuple[int, Series]] = []
        self._edits: dict[int, LoggedEdits] = defaultdict(LoggedEdits)
        self._touched: set[str] = set()
        self._unseen = False  # the log has an edit that the tree's hash has not caught up with
        self._checkpoint = ""
        self._calls: dict[str, int] = {}  # where the latest results are
        self._made: list[tuple[int, Stepped]] = []  # the agent's steps, each at its call's result
        self._step_of: dict[str, str] = {}  # tree to id

    def add(self, event: AnyEvent) -> None:
        state = self.state
        if isinstance(event, Decided) and (proposal := open_proposal(state)):
            self.answers[proposal.alert.key] = event
        emitted = apply(state, event)
        self._reviewer.see(state, event, emitted)
        self._follow_tree(event)
        if isinstance(event, Stepped):
            self._place(event)
        if not self._is_ours(event):
            return
        if isinstance(event, CallFinished):
            self._edits[task_of(state, event.session).id].add(event)
        if rows := activity.rows(state, event, emitted, BOOKKEEPING_TOOLS) or _own_rows(event):
            self.rows += rows
            self.scenes.append(self._scene(event.session, event.at))
            self._scene_of[event.key] = len(self.scenes) - 1
            if isinstance(event, CallFinished):
                remember(self._calls, event.call_id, len(self.scenes) - 1, 200)
            self._mark(rows, emitted, task_of(state, event.session))
        elif isinstance(event, _SETTLING):
            self._settle(event.session)

    def end(self) -> None:
        if not self.session:
            self._settle("")
        self.review = self._reviewer.review(self.state)

    def scene_of(self, key: str) -> int | None:
        return self._scene_of.get(key)

    def series_at(self, index: int) -> Series | None:
        """Of the failure last attempted by then, or else of the first that will be."""
        found = bisect_right(self._struck, index, key=lambda pair: pair[0])
        return self._struck[max(found - 1, 0)][1] if self._struck else None

    def agent_step_at(self, index: int) -> Stepped | None:
        """The one that left the files as they were then, if it is still kept."""
        found = bisect_right(self._made, index, key=lambda pair: pair[0])
        if not found:
            return None
        at, step = self._made[found - 1]
        holds = at == index or (step.tree == self.scenes[index].view.tree and not self._has_checkpoint(index))
        return step if holds and step.id in self.state.agent_steps else None

    def restorable_at(self, index: int) -> str:
        """The id of the step or checkpoint that has the files as they were then, or else of the latest checkpoint."""
        step = self.agent_step_at(index)
        return step.id if step else self.scenes[index].checkpoint

    def snapshot_of(self, tree: str) -> str:
        """Empty when no checkpoint or step holds that tree."""
        step = self.state.agent_steps.get(self._step_of.get(tree, ""))
        return snapshot_at(self.state, tree) or (step.after if step else "")

    def _has_checkpoint(self, index: int) -> bool:
        checkpoint = self.state.checkpoints.get(self.scenes[index].checkpoint)
        return bool(checkpoint and checkpoint.tree == self.scenes[index].view.tree)

    def _place(self, step: Stepped) -> None:
        self._step_of[step.tree] = step.id
        if results := [self._calls[call_id] for call_id in step.call_ids if call_id in self._calls]:
            insort(self._made, (max(results), step), key=lambda pair: pair[0])

    def _is_ours(self, event: AnyEvent) -> bool:
        return not self.session or (event.session or focus(self.state).session) == self.session

    def _follow_tree(self, event: AnyEvent) -> None:
        if isinstance(event, TreeChanged):
            self._touched.update(event.touched)
            self._unseen = False
        elif isinstance(event, Checkpointed) and event.reason not in ("commit", "discard"):
            self._checkpoint, self._unseen = event.id, False
        elif isinstance(event, CallFinished) and event.edits:
            paths = {edit.path for edit in event.edits if not edit.path.startswith("/")}
            self._unseen |= not paths <= self._touched
            self._touched -= paths

    def _scene(self, session: str, at: float) -> Scene:
        state, session = self.state, self.session or session
        shown, task = view(state, session), task_of(state, session)
        if self.scenes:
            before = self.scenes[-1].view
            same = {name: old for name in _SHARED if (old := getattr(before, name)) == getattr(shown, name)}
            shown = replace(shown, **same)
        # As in the live view: while something fails, what a rollback would discard.
        start = shown.last if shown.last and (shown.attempt or shown.proposal) else task.start
        base = start.checkpoint if start and not self._unseen else ""
        checkpoint, edits = state.checkpoint_of.get(state.tree, self._checkpoint), self._edits[task.id]
        return Scene(shown, state.serial, len(self.rows), at, base, checkpoint, edits, len(edits.keys))

    def _settle(self, session: str) -> None:
        if self.scenes and self.scenes[-1].view.tree == self.state.tree:
            self.scenes[-1] = self._scene(session, self.scenes[-1].at)

    def _mark(self, rows: list[Row], emitted: list[Emitted], task: Task) -> None:
        index = len(self.scenes) - 1
        for kind in set(map(_kind, rows)):
            self.marks[kind].append(index)
        for verdict in emitted:
            if isinstance(verdict, Verdict) and (tracks := [track for track in verdict.struck if track.history]):
                track = max(tracks, key=lambda track: len(track.history))
                series = self._series.setdefault((task.id, track.since, track.failure.id), Series(track.failure))
                known = {attempt.key for attempt in series.attempts[-len(track.history) :]}
                series.attempts += [attempt for attempt in track.history if attempt.key not in known]
                self._struck.append((index, series))


def _own_rows(event: AnyEvent) -> list[Row]:
    """What the live pane leaves out and a review needs: commands that only read, and how the dialog was handled."""
    if isinstance(event, CallFinished) and event.command:
        return [Row("call", "·", one_line(event.command), "", "muted", event.at, event.key, event.session)]
    if isinstance(event, events.Requested | Decided):
        words = "Put the dialog off" if isinstance(event, Decided) else "Opened the dialog"
        return [Row("decision", "»", words, "", "accent", event.at, event.key, event.session)]
    return []


def _kind(row: Row) -> str:
    """A check goes by its outcome, and a bent pass ends a failing stretch as any pass does."""
    return row.kind if row.kind != "check" else "pass" if row.mark == activity.MARKS["bent"] else row.tone
